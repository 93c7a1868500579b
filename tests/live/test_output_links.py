"""Outputs behind other users' links."""
import os

import pytest

from harness import ROOT, lineprobe


@pytest.mark.parametrize("owner, is_followed", [(0, True), (65534, False)])
def test_output_follows_no_strangers_link_in_a_shared_folder(tmp_path, owner, is_followed):
    capture, shared, private = ROOT / "tests/fuzz/seeds/capture/file", tmp_path / "shared", tmp_path / "private"
    shared.mkdir()
    shared.chmod(0o1777)
    private.mkdir()
    for name, target in (("folder", private), ("file", private / "through_file")):
        (shared / name).symlink_to(target)
        os.lchown(shared / name, owner, owner)
    lineprobe("script", "-i", capture, "-o", shared / "file")
    lineprobe("script", "-i", capture, "-o", shared / "folder" / "hits", status=0 if is_followed else 1)
    assert os.listdir(private) == ["hits"] * is_followed
