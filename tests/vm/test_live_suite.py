"""The tests of tests/live, run inside the guest: a file at a time, so that a kernel warning points to one."""
import fcntl
import os
import shlex
import sys

import pytest
from harness import ROOT, run

pytestmark = [pytest.mark.matrix, pytest.mark.any_kernel]
SECONDS = 4 * 3600
NOTHING_SELECTED = 5

# These test the build and the browser, and no kernel.
OF_THE_HOST = {"test_install", "test_html", "test_duckdb"}
FILES = [path for path in sorted((ROOT / "tests/live").glob("test_*.py")) if path.stem not in OF_THE_HOST]


def prepare_on_the_host(command, marker):
    """Runs the tests once, so that their programs are compiled at full speed. False if none is selected."""
    with open(marker, "a+") as status:
        fcntl.flock(status, fcntl.LOCK_EX)
        if not marker.read_text():
            status.write(str(run(*command, status=None, timeout=SECONDS).returncode))
            status.flush()
        return marker.read_text() != str(NOTHING_SELECTED)


@pytest.mark.parametrize("file", FILES, ids=lambda path: path.stem.removeprefix("test_"))
def test_live(guest, file, request, tmp_path_factory):
    command = [sys.executable, "-B", "-m", "pytest", "-p", "no:xdist", str(file), "-k", request.config.option.live]
    base = tmp_path_factory.getbasetemp()
    of_this_run = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    if not prepare_on_the_host(command, of_this_run / f"{file.stem}.status"):
        pytest.skip("LIVE picks none of its tests")
    print(guest.shell(f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 SLOWDOWN=20 {shlex.join(command)}", timeout=SECONDS).stdout)
