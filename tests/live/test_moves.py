"""Sites that move to emulated instructions: the same hits, values and order, at less cost."""
import json
import random
import re
import uuid

import pytest
from harness import build, line_of, lineprobe, private_copy, run, trace

SOURCE = "sites/moves.c"
COMPILERS = ["gcc -O2 -fcf-protection=full", "clang -O2"]
EMULATED = re.compile(r"\t(j\w+|call|push) ")


def instruction_of(program, hit):
    return run("objdump", "-d", f"--start-address={hit['ip']}", f"--stop-address={int(hit['ip'], 16) + 8}",
               "--no-show-raw-insn", program).stdout.split(">:\n")[1].splitlines()[0]


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("flags", [[], ["--no-bpf"], ["-g"]], ids=str)
def test_values_are_those_at_the_start_of_the_line(compiler, flags):
    program = build(SOURCE, f"{compiler} -no-pie")
    hits, printed = trace(*flags, "scramble key step", f"moves.c:{line_of(SOURCE, 'the store')} pair->left",
                          "follow round", command=[program])
    expected = [[{"key": int(key), "step": int(step)}, {"left": int(left)}, {"round": number}]
                for number, (key, step, left) in enumerate(map(str.split, printed.splitlines()))]
    assert len(expected) == 4 and [hit["fields"] for hit in hits] == sum(expected, [])
    if not flags:
        assert EMULATED.search(instruction_of(program, hits[0]))


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_line_that_faults_is_counted_and_the_next_is_not(compiler):
    shown = lineprobe("lines", "--format", "json", "-o", "/dev/stderr", "-q", "follow", "--", build(SOURCE, compiler))
    counts = {row["line"]: row["count"] for row in json.loads(shown.stderr)["lines"]}
    assert [counts[line_of(SOURCE, marker)] for marker in ("may fault", "after the fault")] == [4, 2]


def without_addresses(value):
    return re.sub(r'"0x\w+"|\b-?\d{9,}\b', "?", json.dumps(value))


@pytest.mark.parametrize("compiler", ["gcc -O2", "clang -O2"])
def test_moved_sites_give_the_hits_of_sites_that_stay(tmp_path, compiler):
    """Beside a lasting probe, whose place a session does not know, no site moves."""
    group = f"probe_m{uuid.uuid4().hex[:10]}"
    program = private_copy(build("sites/joins.c", f"{compiler} -no-pie"), tmp_path)
    rows = json.loads(lineprobe("probe", "-x", program, "-L", "joins.c", "--format", "json").stdout)["lines"]
    lines = [row["line"] for row in rows if row["probeable"]]
    specs = [f"joins.c:{line} $vars" for line in random.Random(1).sample(lines, len(lines) // 2)]
    lineprobe("probe", "-x", program, f"{group}:start=_start")
    try:
        stayed = trace("-e", f"{group}:start", *specs, command=[program])[0][1:]
    finally:
        lineprobe("probe", "-d", f"{group}:*")
    moved, _ = trace(*specs, command=[program])
    assert [(hit["event"], without_addresses(hit["fields"])) for hit in moved] == [
        (hit["event"], without_addresses(hit["fields"])) for hit in stayed]
    assert {hit["ip"] for hit in moved} != {hit["ip"] for hit in stayed}
