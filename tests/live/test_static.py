"""The program of `make static`, on a machine that has nothing else."""
import os
import shutil

import pytest
from harness import ROOT, build, json_lines, run

pytestmark = pytest.mark.xdist_group("make")


def test_install_of_one_file_traces_in_an_empty_root(tmp_path):
    run("make", "-s", "-C", ROOT, "static", timeout=900, env={**os.environ, "MAKEFLAGS": "", "MAKELEVEL": "0"})
    shutil.copy(ROOT / "build/static/lineprobe", tmp_path)
    shutil.copy(build("obedient.c", "gcc -O1 -pthread -static"), tmp_path)
    for name in "dev", "etc", "proc", "sys":
        (tmp_path / name).mkdir()
    (tmp_path / "etc/passwd").write_text("guest:x:4321:4321::/:\n")
    (tmp_path / "etc/nsswitch.conf").write_text("passwd: absent\n")
    tmp_path.chmod(0o755)
    script = 'for name in dev proc sys; do mount --rbind "/$name" "$0/$name"; done; exec chroot "$0" "$@"'
    result = run("unshare", "-m", "sh", "-c", script, tmp_path, "/lineprobe", "trace", "--format", "json", "-g",
                 "--user", "guest", "tick n label", "--", "/obedient", "whoami", "-", "tick", 2)
    hits = json_lines(result.stdout)
    assert [hit["fields"] for hit in hits] == [{"n": 0, "label": "tock"}, {"n": 1, "label": "tock"}]
    assert hits[0]["stack"][1]["sym"] == "ticks" and result.stderr.startswith("4321\n")
