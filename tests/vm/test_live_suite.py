"""The tests of tests/live, run inside the guest: a file at a time, so that a kernel warning points to one."""
import shlex
import sys

import pytest
from harness import ROOT

pytestmark = [pytest.mark.matrix, pytest.mark.any_kernel]
SECONDS = 4 * 3600
NOTHING_SELECTED = 5

# These test the build and the browser, and no kernel.
OF_THE_HOST = {"test_install", "test_html", "test_duckdb", "test_dap_clients"}
FILES = [path for path in sorted((ROOT / "tests/live").glob("test_*.py")) if path.stem not in OF_THE_HOST]


@pytest.mark.parametrize("file", FILES, ids=lambda path: path.stem.removeprefix("test_"))
def test_live(guest, file, request):
    command = [sys.executable, "-B", "-m", "pytest", str(file), "-k", request.config.option.live]
    settings = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 SLOWDOWN=20 BUILD_REQUESTS={shlex.quote(str(guest.build_requests))}"
    result = guest.shell(f"{settings} {shlex.join(command)} --tb=short", status=None, timeout=SECONDS)
    if result.returncode == NOTHING_SELECTED:
        pytest.skip("LIVE picks none of its tests")
    print(result.stdout, result.stderr)
    assert result.returncode == 0
