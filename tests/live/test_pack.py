"""A packed capture reports the same with every other file gone."""
import shutil

import pytest
from harness import PROGRAMS, build, lineprobe, private_copy, record, run

VIEWS = [["script"], ["script", "--format", "json"], ["script", "--no-inline"], ["report", "-s", "sym"],
         ["report", "-s", "dso,sym,srcline", "-g", "address"], ["report", "--format", "folded"],
         ["report", "--format", "html"], ["annotate"]]


def views(capture, *flags):
    results = [lineprobe(*view, "-i", capture, *flags) for view in VIEWS]
    return [(result.stdout + result.stderr).replace(capture.name, "") for result in results]


@pytest.mark.parametrize("flags", [["-g"], ["--call-graph=dwarf"], ["--call-graph=fp"]])
def test_reports_the_same_with_the_files_gone(tmp_path, flags):
    folder, capture, packed, again = (tmp_path / name for name in ("build", "first.data", "packed.data", "again.data"))
    folder.mkdir()
    run("gcc", "-g", "-O2", shutil.copy(PROGRAMS / "stacks.c", folder), "-o", folder / "stacks")
    record(capture, *flags, "reached:2 depth", "outer%return $retval", command=[folder / "stacks", "signal"])
    before = views(capture)
    assert "sink = depth" in before[-1] and "inner" in before[0]

    lineprobe("pack", "-i", capture, "-o", packed)
    shutil.rmtree(folder)
    assert views(packed) == before != views(capture)
    assert packed.stat().st_mode & 0o777 == 0o600
    assert b"room[100000]" not in packed.read_bytes()
    assert run("perf", "script", "-i", packed, "-F", "tid", "-G").stdout.count("\n") >= 2

    lineprobe("pack", "-i", packed, "-o", again)
    assert views(again) == before


def test_the_python_example_grows_by_less_than_a_megabyte(tmp_path):
    python, capture, packed = private_copy("python3d", tmp_path), tmp_path / "first.data", tmp_path / "packed.data"
    record(capture, "-g", "list_resize:12 newsize self->allocated", command=[python, "-c", "import json"])
    before = lineprobe("report", "-i", capture, "--format", "folded").stdout
    lineprobe("pack", "-i", capture, "-o", packed)
    python.unlink()
    assert lineprobe("report", "-i", packed, "--format", "folded").stdout == before
    assert "_PyEval_EvalFrameDefault" in before and packed.stat().st_size - capture.stat().st_size < 10**6


def test_needs_an_output(tmp_path):
    assert "-o FILE" in lineprobe("pack", status=2, cwd=tmp_path).stderr


def test_through_a_pipe(tmp_path):
    program = private_copy(build("stacks.c"), tmp_path)
    record(tmp_path / "capture", "-g", "reached", command=[program, "plain"])
    before = lineprobe("script", "-i", tmp_path / "capture", text=False, errors=None).stdout
    packed = lineprobe("pack", "-i", tmp_path / "capture", "-o", "-", text=False, errors=None).stdout
    program.unlink()
    assert lineprobe("script", "-i", "-", input=packed, text=False, errors=None).stdout == before
