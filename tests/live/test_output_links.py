"""Outputs behind other users' links."""
import os

import pytest

from harness import LINEPROBE, ROOT, lineprobe, run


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


def test_a_link_under_dev_that_leads_nowhere_is_not_replaced():
    script = 'mount -t tmpfs none /dev && ln -s /proc/self/fd/99 /dev/out && { "$@"; test -L /dev/out; }'
    run("unshare", "--mount", "sh", "-c", script, "sh", LINEPROBE, "script", "-i",
        ROOT / "tests/fuzz/seeds/capture/file", "-o", "/dev/out")
