"""Values that only BPF can fetch, in hits that read like any others."""
import re

import pytest
from harness import COMPILERS, KERNEL, build, json_lines, lineprobe, record, run, script
from sessions import attached, counts, finish, started

DEEP = "n" + "->next" * 10 + "->depth"
SPEC = f"visit i number=table[i] name=names[i] visits {DEEP}"


def program(compiler="gcc -O2"):
    """Its strings are on untouched pages, unless BPF cannot wait for those."""
    return build("computed_loads.c", f"{compiler} -D_GNU_SOURCE" + " -DTOUCH" * (KERNEL < (6, 0)))


def said(output):
    """What the program says that each hit should hold."""
    visits = re.findall(r"^(\d+) (-?\d+) (\w+) (\d+)$", output, re.M)
    assert len(visits) == 24
    return [(int(tid), {"i": i % 8, "number": int(number), "name": None if name == "None" else name,
                        "visits": int(count), "depth": 10 if i % 2 else None})
            for i, (tid, number, name, count) in enumerate(visits)]


def seen(hits):
    return [(hit["tid"], hit["fields"]) for hit in hits]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_indexes_long_chains_and_thread_locals(tmp_path, compiler):
    result = record(tmp_path / "capture", SPEC, command=[program(compiler)])
    assert seen(script(tmp_path / "capture")) == said(result.stdout) and counts(result.stderr) == (24, 0)


def test_such_hits_have_conditions_and_stacks_and_perf_reads_them(tmp_path):
    capture = tmp_path / "capture"
    result = record(capture, "-g", f'{SPEC} if names[i] ~ "s*" && visits > 6', command=[program()])
    expected = [it for it in said(result.stdout) if it[1]["name"] in ("six", "seven") and it[1]["visits"] > 6]
    hits = script(capture)
    assert seen(hits) == expected and counts(result.stderr) == (len(expected), 0)
    assert {tuple(frame["sym"] for frame in hit["stack"][:2]) for hit in hits} == {("visit", "visit_all")}

    (report,) = json_lines(lineprobe("report", "-i", capture, "-s", "name", "--format", "json").stdout)
    assert [(row["keys"]["name"], row["samples"]) for row in report["events"][0]["rows"]] == [("seven", 3), ("six", 1)]
    by_perf = run("perf", "script", "-i", capture, "-F", "tid,trace").stdout
    assert re.findall(r'(\d+) .* name="(\w+)"', by_perf) == [(str(tid), it["name"]) for tid, it in expected]


def test_at_a_return(tmp_path):
    result = record(tmp_path / "capture", "visit%return number=table[$retval-1]", command=[program()])
    assert [hit["fields"]["number"] for hit in script(tmp_path / "capture")] == [
        it["number"] for _, it in said(result.stdout)]


def test_sessions_on_one_line_see_only_their_own_process():
    with started(program(), "wait") as ours, started(program(), "wait") as theirs:
        with attached(ours.pid, "trace", "--format", "json", "-x", program(), SPEC) as first, \
                attached(theirs.pid, "trace", "--format", "json", "-x", program(), "visit i if i * i == 9") as second:
            theirs.communicate("\n")
            assert [hit["fields"] for hit in json_lines(finish(second)[0])] == [{"i": 3}] * 3
            output, _ = ours.communicate("\n")
            assert seen(json_lines(finish(first)[0])) == said(output)


def test_without_bpf_the_error_names_it():
    assert "BPF" in lineprobe("trace", "--no-bpf", "visit table[i]", "--", program(), status=1).stderr
    assert "BPF" in lineprobe("trace", "--no-bpf", "visit if table[i] > 0", "--", program(), status=1).stderr
