"""Input past a stated limit is refused with a message, within a cap on memory and time that ASan would not fit in."""
import struct

import pytest
from harness import LINEPROBE, run
from perfdata import ATTR, Capture
from sessions import obedient

CAP = ["prlimit", f"--as={512 << 20}", "--cpu=3", "timeout", "--signal=KILL", 60]
COMPRESSED = 81

SPECS = {
    "length": ("tick " + "n" * 100_000, "8192"),
    "arguments": ("tick " + " ".join(f"a{number}=n" for number in range(500)), "128"),
    "array": ("tick label:u8[1000000]", "64"),
    "dereferences": ("tick " + "*" * 3000 + "label", "deep"),
    "condition length": ("tick if n >" + " " * 5000 + "1", "4096"),
    "parentheses": ("tick if " + "(" * 2000 + "n" + ")" * 2000, "deep"),
    "negations": ("tick if " + "!" * 4000 + "n", "deep"),
    "chain of operators": ("tick if " + "n+" * 2000 + "1", "deep"),
}

DOUBLINGS = "set v0 ab\n" + "".join(f"set v{n + 1} ${{v{n}}}${{v{n}}}\n" for n in range(60))
SESSION_FILES = {
    "statements": ("expect tick.count > 0\n" * 10_000, "4096"),
    "line": ("probe tick " + "n" * 500_000, "8192"),
    "variables that double": (DOUBLINGS, "8192"),
    "terms": ("expect tick.count > " + "1 + " * 1000 + "1", "64"),
    "parentheses": ("expect tick.count > " + "(" * 3000 + "1" + ")" * 3000, "64"),
}


def refusal(*argv):
    result = run(*CAP, LINEPROBE, *argv, status=None)
    assert result.returncode in (1, 2) and "out of memory" not in result.stderr, result.stderr[:1000]
    return result.stderr.splitlines()[0]


@pytest.mark.parametrize("spec, limit", SPECS.values(), ids=SPECS)
def test_specs_and_conditions(spec, limit):
    assert limit in refusal("trace", spec, "--", obedient(), "tick", 1)


@pytest.mark.parametrize("text, limit", SESSION_FILES.values(), ids=SESSION_FILES)
def test_session_files(text, limit, tmp_path):
    (tmp_path / "big.probes").write_text(f"target {obedient()}\nprobe tick\n{text}")
    assert limit in refusal("run", "--check", tmp_path / "big.probes")


def test_a_session_file_larger_than_memory(tmp_path):
    with open(tmp_path / "big.probes", "w") as file:
        file.truncate(1 << 34)
    assert "limit of 1048576 bytes" in refusal("run", "--check", tmp_path / "big.probes")


def piped(path, records):
    path.write_bytes(b"PERFILE2" + struct.pack("=Q", 16) + records)
    return path


def attribute_record(event_id):
    return Capture().framed(ATTR, struct.pack("=II120xQ", 1, 128, event_id))


def test_a_capture_with_too_many_events(tmp_path):
    capture = piped(tmp_path / "capture", b"".join(map(attribute_record, range(1, 70_000))))
    assert "65536" in refusal("report", "-i", capture, "--stdio")


def test_a_capture_that_inflates_to_gigabytes(tmp_path):
    """A zstd frame of run-length blocks, each of which turns 4 bytes into 128 kB."""
    block = ((128 << 10) << 3 | 2).to_bytes(3, "little") + b"\x08"
    pieces = [b"\x28\xb5\x2f\xfd\x00\x38", *[block * 16_000] * 4]
    records = attribute_record(1) + b"".join(Capture().framed(COMPRESSED, piece) for piece in pieces)
    assert "inflate" in refusal("report", "-i", piped(tmp_path / "capture", records), "--stdio")


NAMES = " ".join(f"v{number} = 1;" for number in range(4000))
SOURCES = {
    "spellings": "#if 0\n" + "".join(f'#include "{"./" * count}large.h"\n' for count in range(40)) + "#endif\n",
    "macros": f"#define INNER {NAMES}\n#define OUTER {'INNER ' * 2000}\n",
}


@pytest.mark.parametrize("name", SOURCES)
def test_the_source_is_read_within_bounds(tmp_path, name):
    (tmp_path / "large.h").write_text(" " * (20 << 20))
    (tmp_path / "a.c").write_text(SOURCES[name] + "int main(int count)\n{\n\tint twice = 2 * count;\n#if 0\n\tOUTER\n"
                                  "#endif\n\treturn twice + rand();\n}\n")
    run("gcc", "-w", "-O2", "-g", "-include", "stdlib.h", "a.c", cwd=tmp_path)
    assert "twice" in run(*CAP, LINEPROBE, "probe", "-x", tmp_path / "a.out", "-V", "main:6").stdout


def test_a_header_past_the_limit_is_not_read(tmp_path):
    source, header = tmp_path / "main.c", tmp_path / "huge.h"
    source.write_text('#include "huge.h"\nint main(int count)\n{\n\tif (count > 1)\n\t\tcount++;\n\treturn count;\n}\n')
    header.touch()
    run("gcc", "-g", "-O2", source, "-o", tmp_path / "main")
    with open(header, "w") as sparse:
        sparse.truncate(200 << 20)
    result = run("time", "-f", "%M", LINEPROBE, "probe", "-x", tmp_path / "main", "-D", "main.c:5 count")
    assert "count=" in result.stdout and int(result.stderr.split()[-1]) < 100 << 10
