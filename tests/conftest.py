"""Fixtures that the tests of several folders use."""
import pytest

from harness import PROGRAMS, run


@pytest.fixture(scope="module")
def rebuilt(tmp_path_factory):
    """The orchard program with every function seven lines further down, and at other addresses."""
    folder = tmp_path_factory.mktemp("rebuilt")
    padding = "int padding(void) { return 1; }" + "\n" * 7
    (folder / "orchard.c").write_text(padding + (PROGRAMS / "orchard.c").read_text())
    run("gcc", "-g", "-O2", "orchard.c", PROGRAMS / "orchard_twin.c", "-o", "orchard", cwd=folder)
    return folder / "orchard"
