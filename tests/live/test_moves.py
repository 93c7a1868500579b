"""Sites that move to emulated instructions: the same hits, values and order, at less cost."""
import json
import platform
import random
import re
import uuid

import pytest
from harness import build, line_of, lineprobe, private_copy, run, trace
from measure.branchy import branchy_program

SOURCE = "sites/moves.c"
COMPILERS = ["gcc -O2 -fcf-protection=full", "clang -O2"]
EMULATED = re.compile(r"\t(j\w+|call|push|b|bl|b\.\w+|[ct]bn?z)\s")


def probed_instructions(program, command, *argv):
    """Where a session's breakpoints go, in a program that is linked at 0x400000."""
    said = lineprobe(command, "-v", "-o", "/dev/null", "-x", program, *argv, "--", "true").stderr
    addresses = {0x400000 + int(offset, 16) for offset in re.findall(r"defining \S+ \S+:0x(\w+)", said)}
    lines = run("objdump", "-d", "--no-show-raw-insn", program).stdout.splitlines()
    return [line for line in lines if (at := re.match(r" +(\w+):\t", line)) and int(at[1], 16) in addresses]


def counts_of(program, *argv):
    shown = lineprobe("lines", "--format", "json", "-o", "/dev/stderr", "-q", *argv, "--", program)
    return {row["line"]: row["count"] for row in json.loads(shown.stderr)["lines"]}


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
        (probed,) = probed_instructions(program, "record", "scramble key step")
        assert EMULATED.search(probed)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_line_that_faults_is_counted_and_the_next_is_not(compiler):
    counts = counts_of(build(SOURCE, compiler), "follow")
    assert [counts[line_of(SOURCE, marker)] for marker in ("may fault", "after the fault")] == [4, 2]


def test_a_store_to_a_constant_faults_too():
    counts = counts_of(build(SOURCE), "spoil")
    assert [counts[line_of(SOURCE, f"{side} the constant")] for side in ("before", "after")] == [1, 0]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_head_of_a_loop_moves_to_its_branch_and_keeps_the_hit_that_faults(compiler):
    program = build(SOURCE, f"{compiler} -no-pie")
    head, after = (line_of(SOURCE, marker) for marker in ("the head of the loop", "not after a fault"))
    specs = [f"head=moves.c:{head} link", f"after=moves.c:{after}"]
    hits, _ = trace(*specs, command=[program])
    assert [hit["event"] for hit in hits] == ["head", "after", "head", "after", "head"]
    links = [int(hit["fields"]["link"], 16) for hit in hits[::2]]
    assert [link - links[0] for link in links] == [0, 16, 32]
    if platform.machine() == "x86_64":  # on arm64 that branch tests a register, and not the flags
        assert any("\tj" in probed for probed in probed_instructions(program, "record", specs[0]))
    counts = counts_of(program, "sum")
    assert (counts[head], counts[after]) == (3, 2)


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("command", ["record", "lines"])
def test_a_line_that_seldom_runs_puts_no_probe_on_the_branch_before_it(compiler, command):
    line = line_of(SOURCE, "seldom")
    point = f"moves.c:{line}-{line}" if command == "lines" else f"moves.c:{line}"
    (probed,) = probed_instructions(build(SOURCE, f"{compiler} -no-pie"), command, point)
    assert "\tj" not in probed


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the program is written in x86-64's assembly")
def test_every_condition_of_a_branch_is_told_from_the_flags(tmp_path):
    """Each arm goes through a pointer and returns, so only the branch can count it. The program counts too."""
    conditions = "o no b ae e ne be a s ns p np l ge le g".split()
    functions = [f"""__attribute__((noinline)) void on_{name}(int a, int b, long *count) {{
        __asm__ goto("cmp %1, %0; {prefix} j{name} %l2" : : "r"(a), "r"(b) : "cc" : taken);
        return;
        taken: ++*count; }}""" for name, prefix in zip(conditions, ["", "", "", "%{disp32%}"] * 4)]
    calls = "".join(f"on_{name}(numbers[i / 7], numbers[i % 7], counts + {at});" for at, name in enumerate(conditions))
    source = tmp_path / "branches.c"
    source.write_text("\n".join(functions) + f"""
        int printf(const char *, ...), numbers[] = {{ 0, 1, 2, 3, -1, 0x7fffffff, -0x7fffffff }};
        long counts[16];
        int main(void) {{ for (int i = 0; i < 47; i++) {{ {calls} }}
                          for (int i = 0; i < 16; i++) printf("%ld\\n", counts[i]); }}""")
    program = build(source, "gcc -O2 -no-pie")
    counts = counts_of(program, "branches.c:1-64")
    assert [counts[line] for line in range(4, 65, 4)] == [int(count) for count in run(program).stdout.split()]
    probed = probed_instructions(program, "lines", "branches.c:1-64")
    assert {line.split()[1] for line in probed} == {f"j{name}" for name in conditions}


def without_addresses(value):
    return re.sub(r'"0x\w+"|\b-?\d{9,}\b', "?", json.dumps(value))


def hits_that_stay(program, *argv):
    """Beside a lasting probe, whose place a session does not know, no site moves."""
    group = f"probe_m{uuid.uuid4().hex[:10]}"
    lineprobe("probe", "-x", program, f"{group}:start=_start")
    try:
        return trace("-e", f"{group}:start", *argv, command=[program])[0][1:]
    finally:
        lineprobe("probe", "-d", f"{group}:*")


def essence_of(hit):
    callers = [(frame["sym"], frame["srcline"]) for frame in hit.get("stack", [])]
    return hit["event"], hit["srcline"], hit["sym"], without_addresses(hit["fields"]), callers


def check_against_sites_that_stay(program, name, flags, share, seed=1, arguments="$vars"):
    rows = json.loads(lineprobe("probe", "-x", program, "-L", name, "--format", "json").stdout)["lines"]
    lines = [row["line"] for row in rows if row["probeable"]]
    chosen = random.Random(seed).sample(lines, int(len(lines) * share))
    specs = [f"at{line}={name}:{line} {arguments if number % 3 else ''}" for number, line in enumerate(chosen)]
    stayed, (moved, _) = hits_that_stay(program, *flags, *specs), trace(*flags, *specs, command=[program])
    assert stayed and [essence_of(hit) for hit in moved] == [essence_of(hit) for hit in stayed]
    if not flags:
        assert [hit["ip"] for hit in moved] == [hit["ip"] for hit in stayed]
    probed = [line.split(":")[0].strip() for line in probed_instructions(program, "record", *flags, *specs)]
    assert {hit["ip"] for hit in stayed} - {f"0x{address}" for address in probed}


@pytest.mark.parametrize("compiler", ["gcc -O2", "clang -O2"])
def test_moved_sites_give_the_hits_of_sites_that_stay(tmp_path, compiler):
    program = private_copy(build("sites/joins.c", f"{compiler} -no-pie"), tmp_path)
    check_against_sites_that_stay(program, "joins.c", [], 0.5)


@pytest.mark.parametrize("compiler, flags, share", [
    ("gcc -O2", [], 1), ("clang -O2", [], 0.3), ("gcc -O2", ["--no-bpf"], 0.2), ("gcc -O2", ["-g"], 0.1)], ids=str)
def test_random_programs_give_the_same_hits_and_counts_thorough(tmp_path, compiler, flags, share):
    source = tmp_path / "branchy.c"
    source.write_text(branchy_program("c", 17, 4))
    program = private_copy(build(source, f"{compiler} -no-pie"), tmp_path)
    check_against_sites_that_stay(program, "branchy.c", flags, share)
    if not flags:
        assert counts_of(program, "branchy.c") == counts_of(program, "--no-bpf", "branchy.c")


@pytest.mark.parametrize("compiler", ["g++ -O2 -fcf-protection=full", "clang++ -O2"])
def test_code_that_the_unwinder_enters_is_counted(tmp_path, compiler):
    program = private_copy(build("sites/cleanups.cc", f"{compiler} -no-pie"), tmp_path)
    check_against_sites_that_stay(program, "cleanups.cc", [], 1, arguments="")
    assert counts_of(program, "cleanups.cc") == counts_of(program, "--no-bpf", "cleanups.cc")


@pytest.mark.parametrize("compiler", ["gcc -O2", "clang -O2"])
@pytest.mark.parametrize("marker", ["past a hole", "at a stored label"])
def test_no_edge_of_an_indirect_jump_is_missed(compiler, marker):
    program, line = build("sites/tables.c", compiler), line_of("sites/tables.c", marker)
    hits, printed = trace(f"tables.c:{line}", command=[program])
    assert len(hits) == counts_of(program, "tables.c")[line] == int(printed)


def test_memory_is_read_before_it_is_handed_to_another_thread():
    """The race may not show on a busy machine, so the place of the probe is checked too."""
    program = build("sites/handover.c", "gcc -O2 -no-pie -pthread")
    point = f"handover.c:{line_of('sites/handover.c', 'hands it over')}"
    assert [hit["fields"]["value"] for hit in trace(f"{point} box->value", command=[program])[0]] == list(range(50))
    assert not any(re.search(r"\t(call|bl)\s", probed)
                   for probed in probed_instructions(program, "record", f"{point} box->value"))
