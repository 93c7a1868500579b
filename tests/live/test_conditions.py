"""Conditions as a filter, in BPF and in the recorder, against each other and against the C compiler."""
import hashlib
import os
import random
import re

import pytest
from harness import ARGS, BUILT, build, line_of, lineprobe, record, script, trace

# Each is a condition, or a condition and the same in C. A string or a pointer that is NULL fails a condition.
FOR_ANY_WAY = [
    "n > 5",
    "n == -3 || wide >= 0xfffffff0",
    "r->flags & 4 && !(r->tiny <= -2)",
    "r->method == DELETE && r->urgent",
    "r->parent != NULL && r->parent->port < 10",
    ("r->parent->size <= 0", "r->parent && r->parent->size <= 0"),
    ('r->path == "/even"', 'r->path && !strcmp(r->path, "/even")'),
    ('"/even" != r->path', 'r->path && strcmp(r->path, "/even")'),
    ('r->path ~ "/e*n*"', 'r->path && !fnmatch("/e*n*", r->path, 0)'),
    ('r->path == ""', "r->path && !*r->path"),
]
BEYOND_A_FILTER = [
    ('r->size > r->limit && r->path == "/even"', 'r->size > r->limit && r->path && !strcmp(r->path, "/even")'),
    "r->id % 7 == threshold",
    "r->flags > r->size",
    "r->nice < -2 || r->level - 4 < 0",
    "r->parent == r - 1 && r - requests > 100",
    ("100 / r->size < 0", "r->size && 100 / r->size < 0"),
    "r->share > 0.1 || r->share == -0.0",
    "r->share <= 0.1f && 0 < r->share",
    "r->cost != 0.5 && !(r->cost < -1)",
    ('r->path ~ "[0-9/]?[!d]*[\\"c]"', 'r->path && !fnmatch("[0-9/]?[!d]*[\\"c]", r->path, 0)'),
    ("r->tag == \"hot\" && r->tag[1] == 'o'", '!strcmp(r->tag, "hot")'),
]
BEYOND_BPF = ["r->cost * 2 + r->share > r->size", "-r->share / 3 < r->cost"]
ONLY_FOR_BPF = [
    "requests[r->level].size < r->size",
    ("*r->path && r->path[r->level & 1] == 'e'", "r->path && *r->path && r->path[r->level & 1] == 'e'"),
]


def check(tmp_path, conditions, *flags, compiler="gcc -O2"):
    """Traces with every condition at once, compares with the program's own answers, and says where each ran."""
    pairs = [(it, it) if isinstance(it, str) else it for it in conditions]
    text = "".join(f"CONDITION({in_c})\n" for _, in_c in pairs)
    listed = BUILT / f"conditions-{hashlib.sha256(text.encode()).hexdigest()[:16]}.h"
    BUILT.mkdir(parents=True, exist_ok=True)
    if not listed.exists():
        listed.write_text(text)
    program = build("conditions.c", f'{compiler} -w -fwrapv -DCONDITIONS="{listed}"')

    specs = [f"c{i}=serve r->id if {condition}" for i, (condition, _) in enumerate(pairs)]
    result = record(tmp_path / "capture", "-v", *flags, *specs, command=[program])
    hits = script(tmp_path / "capture")
    expected = [[int(word) for word in line.split()] for line in result.stdout.splitlines()]
    assert len(expected) == len(pairs)
    for i, (condition, _) in enumerate(pairs):
        seen = [hit["fields"] for hit in hits if hit["event"] == f"c{i}"]
        assert seen == [{"id": it} for it in expected[i]], condition
    assert f"{len(hits)} hits kept, 0 lost" in result.stderr
    ways = dict(re.findall(r"the condition of c(\d+) runs (?:as a|in the|in) (\w+)", result.stderr))
    return [ways[str(i)] for i in range(len(pairs))], expected


@pytest.mark.parametrize("compiler", ["gcc -O2", "clang -O0"])
def test_each_condition_runs_in_the_first_way_that_can(tmp_path, compiler):
    groups = {"BPF": FOR_ANY_WAY + BEYOND_A_FILTER + ONLY_FOR_BPF, "recorder": BEYOND_BPF}
    ways, expected = check(tmp_path, sum(groups.values(), []), compiler=compiler)
    assert ways == [way for way, conditions in groups.items() for _ in conditions]
    assert expected and all(0 < len(ids) < 120 for ids in expected)


def test_bpf_does_what_a_filter_can(tmp_path):
    assert set(check(tmp_path, FOR_ANY_WAY, "--conditions", "bpf")[0]) == {"BPF"}


def test_the_recorder_does_what_the_kernel_can(tmp_path):
    assert set(check(tmp_path, FOR_ANY_WAY + BEYOND_A_FILTER, "--conditions", "recorder")[0]) == {"recorder"}


def test_without_bpf_the_recorder_takes_over(tmp_path):
    assert check(tmp_path, [FOR_ANY_WAY[0], BEYOND_A_FILTER[0]], "--no-bpf")[0] == ["filter", "recorder"]


VARIABLES = ["n", "wide", *(f"r->{it}" for it in "limit flags tiny port offset serial urgent method".split())]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]


def random_number(rng, depth):
    if not depth or rng.random() < 0.2:
        return rng.choice(VARIABLES + ["r->nice", "r->level", "3", "-7", "5u", "2L", "0x80000000", "'a'"])
    a, b = random_number(rng, depth - 1), random_number(rng, depth - 1)
    return rng.choice([
        f"({a} {rng.choice('+-*&|^')} {b})",
        f"({a} {rng.choice('+-*&|^')} {b})",
        f"({a} {rng.choice('/%')} {rng.choice([f'(({b} & 7) + 1)', '-3'])})",
        f"({a} {rng.choice(['<<', '>>'])} ({b} & 15))",
        f"({a} {rng.choice(COMPARISONS)} {b})",
        f"{rng.choice('-~!')}({a})",
    ])


def random_test(rng, for_a_filter):
    if not for_a_filter:
        return f"{random_number(rng, 2)} {rng.choice(COMPARISONS)} {random_number(rng, 2)}"
    variable, constant = rng.choice(VARIABLES), rng.randrange(0, 12)
    return rng.choice([f"{variable} {rng.choice(COMPARISONS)} {constant}", f"{constant} < {variable}",
                       f"{variable} & {constant}"])


def random_condition(rng, for_a_filter):
    a, b, c = (random_test(rng, for_a_filter) for _ in range(3))
    return rng.choice([f"{a} && {b}", f"!({a} || {b}) || {c}", f"{a} || {b} && !({c})", a])


@pytest.mark.parametrize("way", ["filter", "bpf", "recorder"])
def test_random_conditions_agree_with_the_compiler(tmp_path, way):
    rng = random.Random(1)
    conditions = [random_condition(rng, True) for _ in range(8)]
    conditions += [random_condition(rng, way == "filter") for _ in range(16)]
    _, expected = check(tmp_path, conditions, "--conditions", way)
    assert sum(0 < len(ids) < 120 for ids in expected) > len(conditions) / 2


@pytest.mark.parametrize("way", ["auto", "bpf", "recorder"])
def test_inlined_copies_returns_and_cxx(way):
    line = line_of("condition_places.cc", "the inlined line")
    cases = {
        f"condition_places.cc:{line} it=amount if amount > 5 && amount < 102": [100, 101, 6, 7],
        "paint%return it=$retval if $retval > 30": [36, 49],
        "paint it=n if colour == Colour::blue || green == colour && n > 4": [2, 5, 7],
        'paint it=n if name == "oak" || name == ""': [0, 3, 4, 7],
        'paint it=n if name ~ "x*oak"': [2, 6],
        'paint it=n if start == "oak"': [0, 1, 4, 5],
    }
    if way != "bpf":
        cases["paint%return it=$retval if $retval > 3 * n + 4"] = [25, 36, 49]
        cases[f"paint+0 it={ARGS[0]}:s32 if it == 3"] = [3]
    hits, _ = trace("--conditions", way, *(f"c{i}={spec}" for i, spec in enumerate(cases)),
                    command=[build("condition_places.cc", "g++ -O2")])
    assert {spec: [hit["fields"]["it"] for hit in hits if hit["event"] == f"c{i}"]
            for i, spec in enumerate(cases)} == cases


def test_the_recorder_applies_the_condition_of_a_lasting_probe():
    program, event = build("condition_places.cc", "g++ -O2"), f"conditions_{os.getpid()}:odd"
    assert "every hit" in lineprobe("probe", "-x", program, f"{event}=paint n if n % 2").stderr
    try:
        assert [hit["fields"]["n"] for hit in trace("-e", event, command=[program])[0]] == [1, 3, 5, 7]
    finally:
        lineprobe("probe", "-d", event)


@pytest.mark.parametrize("condition, flags, status, message", [
    ('n == "7"', [], 2, "'n' is not a string"),
    ("name > 1", [], 2, "compare it with a string in double quotes"),
    ("n % 2.0", [], 2, "'%' does not apply to '2.0'"),
    ('name < "a"', [], 2, "a string can only be compared"),
    ("hidden + 1 != NULL", [], 1, "the size of"),
    ("colour == purple", [], 1, "has red, green, blue"),
    ("n * n > 4", ["--conditions", "filter"], 1, "cannot run as a filter"),
    ("n * 0.5 > 1", ["--conditions", "bpf"], 1, "BPF cannot compute with floats"),
])
def test_mistakes_are_explained(condition, flags, status, message):
    program = build("condition_places.cc", "g++ -O2")
    assert message in lineprobe("trace", *flags, f"paint if {condition}", "--", program, status=status).stderr
