"""The tests of tests/live, run inside the guest. Python starts slowly there, so one pytest runs them all."""
import collections
import functools
import shlex
import sys

import pytest
from harness import ROOT, json_lines

pytestmark = [pytest.mark.matrix, pytest.mark.any_kernel]
SECONDS = 24 * 3600
PASSED, SOME_FAILED, NOTHING_SELECTED = 0, 1, 5

# These test the build and the browser, and no kernel.
OF_THE_HOST = {"test_install", "test_static", "test_html", "test_duckdb", "test_dap_clients"}
FILES = [path for path in sorted((ROOT / "tests/live").glob("test_*.py")) if path.stem not in OF_THE_HOST]


@functools.cache
def outcomes_in(guest, session):
    files = dict.fromkeys(item.callspec.params["file"] for item in session.items if item.originalname == "test_live")
    path, option = guest.shared / f"live-{guest.kernel.series}.json", session.config.option
    path.touch()
    command = ["env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", "SLOWDOWN=20", f"BUILD_REQUESTS={guest.build_requests}",
               f"PYTHONPATH={ROOT / 'tests/vm'}", sys.executable, "-B", "-m", "pytest", "-p", "inside", "--tb=short",
               f"--outcomes={path}", *["--one-case"] * option.one_case, "-k", option.live, *map(str, files)]
    result = guest.shell(shlex.join(command), status=None, timeout=SECONDS)
    assert result.returncode in (PASSED, SOME_FAILED, NOTHING_SELECTED), result.stdout + result.stderr
    return json_lines(path.read_text())


@pytest.mark.parametrize("file", FILES, ids=lambda path: path.stem.removeprefix("test_"))
def test_live(guest, file, request, record_property):
    outcomes = [it for it in outcomes_in(guest, request.session) if it["file"] == file.name]
    if not outcomes:
        pytest.skip("LIVE picks none of its tests")
    record_property("live", [guest.kernel.release, collections.Counter(it["outcome"] for it in outcomes).most_common()])
    failures = [f"{it['test']}\n{it['why']}" for it in outcomes if it["outcome"] == "failed"]
    if failures:
        pytest.fail("\n\n".join(failures), pytrace=False)
