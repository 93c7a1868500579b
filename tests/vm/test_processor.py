"""A quick tour of what depends on the processor: `make matrix ARCH=arm64 ONLY=test_processor`."""
import pytest
from harness import ARCH, build, json_lines, line_of

pytestmark = [pytest.mark.matrix, pytest.mark.any_kernel]

COMPILER = "gcc -O2 -mbranch-protection=standard" if ARCH == "arm64" else "gcc -O2"
NAMES = ["zero", "one", "two", "three"]


def ask(guest, command, *argv):
    """The answer's JSON objects and the notes, once the program has printed what it does without probes."""
    result = guest.lineprobe(command, "--format", "json", *argv, "--", "sh", "-c",
                             f"{build('weigher.c', COMPILER)} >/tmp/printed")
    assert guest.run("cat", "/tmp/printed").stdout == "210 1197 112\n"
    return json_lines(result.stdout), result.stderr


def fields(hits, event):
    return [hit["fields"] for hit in hits if hit["event"] == event]


def test_values_results_and_conditions(guest):
    hits, _ = ask(guest, "trace", "-x", build("weigher.c", COMPILER), "in=weigh id name if id % 5 == 2",
                  "pair=split%return $retval", "crate=pack%return $retval", "tail=forward%return $retval id")
    assert fields(hits, "in") == [{"id": id, "name": NAMES[id % 4]} for id in (2, 7)]
    assert fields(hits, "pair") == [{"retval": {"low": id, "high": id + 50}} for id in range(12)]
    assert fields(hits, "crate") == [{"retval": {"id": id, "width": id + 1, "height": id + 2, "depth": id * 3}}
                                     for id in range(12)]
    assert fields(hits, "tail") == [{"retval": id * 3 + 1, "id": id} for id in range(12)]


def test_a_thread_local_is_right_or_missing(guest):
    """On arm64 the kernel learns the first thread's pointer when it next switches tasks, which a sleep makes it do."""
    hits, _ = ask(guest, "trace", "-x", build("weigher.c", COMPILER), "ship turns")
    first, *later = [hit["fields"]["turns"] for hit in hits]
    assert first in (None, 100) and later == list(range(101, 112))


def test_a_stack_from_a_leaf_through_signed_return_addresses(guest):
    (hit,) = guest.trace("-g", "weigh if id == 2", command=[build("weigher.c", COMPILER)])
    assert [frame["sym"] for frame in hit["stack"]][:4] == ["weigh", "pack", "ship", "main"]


def test_lines_are_counted(guest):
    (answer,), _ = ask(guest, "lines", "-x", build("weigher.c", COMPILER), "weigh")
    counts = {line["line"]: line["count"] for line in answer["lines"]}
    assert [counts[line_of("weigher.c", marker)] for marker in ("if (id % 4", "odd one")] == [12, 3]


def test_calls_are_paired_and_the_probes_cost_is_measured(guest):
    (answer,), notes = ask(guest, "latency", "-x", build("weigher.c", COMPILER), "ship")
    assert (answer["count"], answer["unpaired"]) == (12, 0)
    assert "could not be measured" not in notes


@pytest.mark.parametrize("debug_files", [True, False])
def test_a_kernel_function_has_one_entry_and_one_return(guest, debug_files):
    hits = guest.trace("--kernel", "in=vfs_read count if count == 1234",
                       "out=vfs_read%return $retval if $retval == 1234",
                       command=["dd", "if=/dev/zero", "of=/dev/null", "bs=1234", "count=3"], debug_files=debug_files)
    assert [hit["fields"] for hit in hits] == [{"count": 1234}, {"retval": 1234}] * 3
