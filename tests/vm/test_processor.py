"""A quick tour of what depends on the processor: `make matrix ARCH=arm64 ONLY=test_processor`."""
from errno import EBADF

import pytest
from harness import ARCH, build, json_lines, line_of

pytestmark = [pytest.mark.matrix, pytest.mark.any_kernel]

COMPILER = "gcc -O2 -fcf-protection"
INLINE_ATOMICS = " -mno-outline-atomics" if ARCH == "arm64" else ""
NAMES = ["zero", "one", "two", "three"]


def ask(guest, command, *argv, program=None, printed="210 1197 112\n"):
    """The answer's JSON objects and the notes, once the program has printed what it does without probes."""
    program = program or build("weigher.c", COMPILER)
    result = guest.lineprobe(command, "--format", "json", "-o", "/tmp/answer", *argv, "--", program)
    assert result.stdout == printed
    return json_lines(guest.run("cat", "/tmp/answer").stdout), result.stderr


def ask_of_conventions(guest, compiler, command, *argv):
    program = build("conventions.c", f"{compiler} -O2{INLINE_ATOMICS}")
    return ask(guest, command, *argv, program=program, printed="21.75 3\n")[0]


def fields(hits, event):
    return [hit["fields"] for hit in hits if hit["event"] == event]


def test_values_results_and_conditions(guest):
    hits, _ = ask(guest, "trace", "in=weigh id name if id % 5 == 2",
                  "pair=split%return $retval", "crate=pack%return $retval", "tail=forward%return $retval id")
    assert fields(hits, "in") == [{"id": id, "name": NAMES[id % 4]} for id in (2, 7)]
    assert fields(hits, "pair") == [{"retval": {"low": id, "high": id + 50}} for id in range(12)]
    assert fields(hits, "crate") == [{"retval": {"id": id, "width": id + 1, "height": id + 2, "depth": id * 3}}
                                     for id in range(12)]
    assert fields(hits, "tail") == [{"retval": id * 3 + 1, "id": id} for id in range(12)]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_floats_thread_locals_and_errno(guest, compiler):
    """The second round has the floats of a thread that uses SVE."""
    hits = ask_of_conventions(guest, compiler, "trace", "note turns depth notes errno", "tint=tint%return $retval",
                              "frame=frame%return $retval", "exact=gauge exact", "gauge=gauge%return $retval",
                              "tail=hand_over%return $retval")
    assert fields(hits, "note") == [{"turns": 100 + n, "depth": 7 + n, "notes": n, "errno": EBADF} for n in (0, 1)]
    if guest.kernel.series == "5.10":
        pytest.skip("floats in registers need Linux 6.0")
    assert fields(hits, "exact") == [{"exact": 1.5}, {"exact": 2.5}]
    assert [[it["retval"] for it in fields(hits, name)] for name in ("tint", "frame", "gauge", "tail")] == [
        [{"red": n, "green": n / 2, "blue": n / 4} for n in (1, 2)],
        [{"left": 1, "top": 2, "right": 1 + n, "bottom": 2 + n} for n in (1, 2)],
        [{"value": n + 0.5, "count": n} for n in (1, 2)], [4, 6]]


def test_a_stack_from_a_leaf_through_signed_return_addresses(guest):
    (hit,) = guest.trace("-g", "weigh if id == 2", command=[build("weigher.c", COMPILER)])
    assert [frame["sym"] for frame in hit["stack"]][:4] == ["weigh", "pack", "ship", "main"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_lines_are_counted_in_a_switch_and_at_an_atomic(guest, compiler):
    (answer,) = ask_of_conventions(guest, compiler, "lines", "conventions.c")
    counts = {line["line"]: line["count"] for line in answer["lines"]}
    expected = {"case 0": 3, "case 1": 6, "case 2": 5, "case 4": 2, "case 5": 2, "case 6": 2, "atomic": 2}
    assert {marker: counts[line_of("conventions.c", f"/* {marker} */")] for marker in expected} == expected


def test_what_is_spilled_in_a_large_or_varying_frame_is_found(guest):
    source = "values/large_frames.c"
    program = build(source)
    hits = guest.trace(*(f"large_frames.c:{line_of(source, f'/* {marker} */')} $vars"
                         for marker in ("over a page", "small and varying")), command=[program])
    first, *_, last = (list(map(int, line.split())) for line in guest.run(program).stdout.splitlines())
    for hit, truths in zip(hits, (first, last), strict=True):
        shown = [(hit["fields"][name], truth) for name, truth in zip("abcdefghijklmn", truths)]
        assert all(value in (None, truth) for value, truth in shown) and sum(a == b for a, b in shown) >= 9


def test_a_slot_that_another_variable_has_taken_is_not_shown(guest):
    source = "values/reused_slots.c"
    program = build(source, "clang -O2")
    (hit,) = guest.trace(f"reused_slots.c:{line_of(source, 'dead by now')} $vars", command=[program])
    truths = list(map(int, guest.run(program).stdout.split()))
    assert len(truths) == 14 and all(hit["fields"][f"wide{n}"] in (None, truth) for n, truth in enumerate(truths))


def test_calls_are_paired_and_the_probes_cost_is_measured(guest):
    (answer,), notes = ask(guest, "latency", "ship")
    assert (answer["count"], answer["unpaired"]) == (12, 0)
    assert "could not be measured" not in notes


@pytest.mark.parametrize("debug_files", [True, False], ids=["dwarf", "btf"])
def test_a_kernel_function_has_one_entry_and_one_return(guest, debug_files):
    hits = guest.trace("--kernel", "in=vfs_read count if count == 1234",
                       "out=vfs_read%return $retval if $retval == 1234",
                       command=["dd", "if=/dev/zero", "of=/dev/null", "bs=1234", "count=3"], debug_files=debug_files)
    assert [hit["fields"] for hit in hits] == [{"count": 1234}, {"retval": 1234}] * 3
