"""What -o may replace, and failures that would otherwise end in a signal."""
import fcntl
import os
import resource
import shutil
import subprocess

import pytest

from harness import LINEPROBE, ROOT, lineprobe
from perfdata import Capture
from sessions import started

RELEASED = ROOT / "tests/released/0.1.0/shop.data"
READERS = [["script"], ["report"], ["annotate"], ["pack"], ["hist"], ["latency", "a", "b"]]


def limited(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    capture = Capture()
    capture.event("app:work", fields={"i": "u64"})
    for i in range(60000):
        capture.sample(1, 0x1000, fields={"i": i})
    return capture.write(tmp_path_factory.mktemp("large") / "capture")


@pytest.mark.parametrize("command", READERS)
@pytest.mark.parametrize("name, text, what", [
    ("app", b"\x7fELF", "a program"), ("job", b"#!/bin/sh\n", "a program"), ("app.c", b"int a;\n", "a source file"),
    ("symbols", b"ffff0000 T _text\n", "named as an input"),
])
def test_what_cannot_be_made_again_is_not_replaced(tmp_path, command, name, text, what):
    (tmp_path / name).write_bytes(text)
    said = lineprobe(*command, "-i", RELEASED, "--kallsyms", name, "-o", f"./{name}", cwd=tmp_path, status=2).stderr
    assert f"is {what}" in said and contents(tmp_path) == {name: text}


def test_an_earlier_output_is_replaced_whatever_its_name(tmp_path):
    (tmp_path / "json").write_text("earlier")
    lineprobe("script", "-i", RELEASED, "--format", "json", "-o", "json", cwd=tmp_path)
    assert contents(tmp_path) == {"json": lineprobe("script", "-i", RELEASED, "--format", "json").stdout.encode()}


@pytest.mark.parametrize("command, output", [("pack", "capture"), ("script", "text"), ("report", "text")])
def test_a_write_that_fails_changes_nothing(tmp_path, command, output):
    shutil.copy(RELEASED, tmp_path / "capture")
    (tmp_path / "capture.old").write_text("older")
    (tmp_path / "text").write_text("earlier")
    before = contents(tmp_path)
    for _ in range(2):
        said = lineprobe(command, "-i", "capture", "-o", output, cwd=tmp_path, status=1,
                         preexec_fn=limited(resource.RLIMIT_FSIZE, 50)).stderr
        assert "File too large" in said and contents(tmp_path) == before


def test_a_pack_in_place_keeps_the_original_but_not_over_its_input(tmp_path):
    shutil.copy(RELEASED, tmp_path / "capture")
    lineprobe("pack", "-i", "capture", "-o", "capture", cwd=tmp_path)
    packed = contents(tmp_path)
    assert sorted(packed) == ["capture", "capture.old"] and packed["capture.old"] == RELEASED.read_bytes()
    assert "replace that" in lineprobe("pack", "-i", "capture.old", "-o", "capture", cwd=tmp_path, status=2).stderr
    assert contents(tmp_path) == packed


def test_a_file_that_is_being_written_is_not_replaced(tmp_path):
    with open(tmp_path / "hits", "w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        said = lineprobe("script", "-i", RELEASED, "-o", tmp_path / "hits", status=1).stderr
    assert "another process is writing it" in said and contents(tmp_path) == {"hits": b""}


def test_running_out_of_memory_is_said(large):
    if b"__asan_init" in open(LINEPROBE, "rb").read():
        options = {"env": {**os.environ, "ASAN_OPTIONS": "allocator_may_return_null=1:max_allocation_size_mb=1"}}
    else:
        options = {"preexec_fn": limited(resource.RLIMIT_DATA, 12 << 20)}
    result = subprocess.run([LINEPROBE, "report", "-j", "1", "-i", large, "-s", "sym,i"], capture_output=True,
                            **options)
    assert result.returncode == 1 and b"lineprobe: out of memory" in result.stderr


@pytest.mark.parametrize("command", [["script", "-j", "1"], ["pack", "-o", "-"]])
def test_a_capture_that_shrinks_while_it_is_read(tmp_path, large, command):
    capture = shutil.copy(large, tmp_path)
    with started(LINEPROBE, *command, "-i", capture, text=False) as reader:
        reader.stdout.read(1)  # it has indexed the capture, and now waits for us
        os.truncate(capture, 4096)
        said = reader.communicate()[1].decode()
    assert reader.returncode == 1 and "shrank while it was being" in said
