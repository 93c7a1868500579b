"""report's call graphs, inline frames, branches and memory samples."""
import re
import textwrap

import pytest
from harness import line_of
from perfdata import CONTEXT, USER, Branch
from reporting import (PID, add_stacks, body, counts, new_capture, offset_in_weigh, perf_report, perf_table, report,
                       report_text, write_stacks)

HAS_BRANCHES = 15  # the feature without which perf reads no branch
STACKS = {"main;left;pick": 10, "main;right;pick": 5, "main;climb;climb;left;pick": 4, "main;twin;pick": 1}


@pytest.fixture(scope="module")
def stacks(tmp_path_factory):
    return write_stacks(tmp_path_factory.mktemp("stacks") / "capture", STACKS)


def drawing(capture, *argv):
    return textwrap.dedent("\n".join(body(report_text(capture, "-s", "sym", *argv))[1:]))


def words(text):
    return re.findall(r"\w[\w.%;:]*|\[\.\.\.\]", "\n".join(body(text)).replace("[...] (inlined)", "[...]"))


@pytest.mark.parametrize("children", ["--children", "--no-children"])
@pytest.mark.parametrize("graph", ["graph,0.5,caller", "graph,10,callee", "fractal,10,callee", "fractal,0,caller",
                                   "flat,10,callee", "folded,0,caller,count", "graph,0,callee,function,period"])
def test_graphs_say_what_perfs_do(stacks, graph, children):
    flags = ["-s", "dso,sym", "--no-inline", children, "-g", graph]

    def entries(text):
        return sorted(map(words, re.split(r"\n(?= +[\d.]+% .*orchard)", text)))

    assert entries(report_text(stacks, *flags)) == entries(perf_report(stacks, *flags))


def test_the_drawing_of_a_graph(stacks):
    assert drawing(stacks, "--no-children", "-g", "10") == textwrap.dedent("""\
        |
        ---pick
           |
           |--70.00%--left
           |          |
           |          |--50.00%--main
           |          |
           |           --20.00%--climb
           |                     climb
           |                     main
           |
            --25.00%--right
                      main""")


def test_a_limit_keeps_the_heaviest_chains(stacks):
    assert drawing(stacks, "--no-children", "-G", "-g", "folded,0,2,count") == "10 main;left;pick\n5 main;right;pick"


def inline_labels(style):
    weigh, sort_out, pick = (f"orchard.c:{line_of('orchard.c', marker)}"
                             for marker in ("in weigh", "calls weigh", "calls sort_out"))
    return {"function": ["weigh (inline)", "sort_out (inline)", "pick"],
            "address": [f"{weigh} (inline)", f"{sort_out} (inline)", f"pick {pick}"],
            "srcline": [f"weigh {weigh} (inline)", f"sort_out {sort_out} (inline)", f"pick {pick}"]}[style]


@pytest.mark.parametrize("style", ["function", "address", "srcline"])
@pytest.mark.parametrize("callchain", [True, False])
def test_inline_frames_with_and_without_a_callchain(tmp_path, style, callchain):
    capture = write_stacks(tmp_path / "capture", {"left;weigh": 1}, callchain)
    labels = [line.strip(" -") for line in drawing(capture, "--no-children", "-g", style).splitlines()[1:]]
    assert labels[:3] == inline_labels(style) and len(labels) == 3 + callchain
    assert "(inline)" not in report_text(capture, "-g", style, "--no-inline")


def test_an_inlined_function_has_children_and_its_host_has_the_sample(tmp_path):
    capture = write_stacks(tmp_path / "capture", {"left;weigh": 1, "left;pick": 3})
    assert [line.split(maxsplit=3) for line in body(report_text(capture, "-s", "sym", "-g", "none"))] == [
        ["100.00%", "100.00%", "[.]", "pick"], ["100.00%", "0.00%", "[.]", "left"],
        ["25.00%", "0.00%", "[.]", "sort_out (inline)"], ["25.00%", "0.00%", "[.]", "weigh (inline)"]]


def test_a_cut_stack_is_marked(tmp_path, stacks):
    capture, program = new_capture(callchain=True)
    capture.sample(PID, program.at("pick"), [program.at("left", 1), CONTEXT[USER]])
    add_stacks(capture, program, {"main;left;pick": 2})
    cut = capture.write(tmp_path / "capture")
    assert drawing(cut, "--no-children", "-g", "folded,caller,count") == "2 main;left;pick\n1 [cut short];left;pick"
    assert "1 with a stack that is cut short" in report_text(cut)
    assert "14 pick;left;[cut short]" in report_text(stacks, "--max-stack", 2, "--no-children", "-g", "folded,count")


@pytest.fixture(scope="module")
def branches(tmp_path_factory):
    """main calls left, which calls pick, which goes round a loop four times."""
    capture, program = new_capture(branches=True, callchain=True)
    loop = Branch(program.at("pick", offset_in_weigh()), program.at("pick"), cycles=3)
    for mispredicted in False, False, False, True:
        calls = [Branch(program.at("left", 9), program.at("pick"), cycles=7),
                 Branch(program.at("main", 20), program.at("left"), cycles=11, mispredicted=mispredicted)]
        callers = [program.at("left", 14), program.at("main", 25), program.at("_start", 9)]
        capture.sample(PID, program.at("pick"), callers, branches=[loop] * 4 + calls)
    path = tmp_path_factory.mktemp("branches") / "capture"
    path.write_bytes(capture.file_bytes(more_features={HAS_BRANCHES: b""}))
    return path


# perf 6.1 crashes on most lists that name symbol_from, but not on its default one.
@pytest.mark.parametrize("flags", ["-b", "-b -s dso_from,dso_to,mispredict", "-b -s srcline_from,srcline_to"])
def test_branches_count_as_in_perf(branches, flags):
    assert {tuple(map(str, key)): count for key, count in counts(branches, *flags.split()).items()} == {
        tuple(key): int(count) for _, count, *key in perf_table(branches, "--no-children", "-n", *flags.split())}


def test_a_branch_key_implies_branches_and_hits_stay_hits(branches):
    (event,) = report(branches, "-s", "sym_to")["events"]
    assert (event["samples"], event["branches"], event["rows"][0]["samples"]) == (4, 24, 20)


def test_branch_history_has_cycles_loops_and_the_older_callers(branches):
    assert drawing(branches, "--branch-history", "--no-inline", "-g", "folded,function,count") == (
        "4 pick;pick (cycles:3) (iter:4 avg_cycles:3);pick;left (cycles:7);left;main (cycles:11) (predicted:75.0%);"
        "_start")
    text = report_text(branches, "--branch-history")
    assert f"{inline_labels('address')[0]} (cycles:3) (iter:4 avg_cycles:3)" in text
    theirs = perf_report(branches, "--no-children", "--branch-history", "--no-inline")
    notes = [set(re.findall(r"\w+ \S+ \(cycles:\d+\)|predicted:[\d.]+", each))
             for each in (report_text(branches, "--branch-history", "--no-inline"), theirs)]
    assert notes[0] == notes[1] and len(notes[0]) == 4


def test_memory_samples_weigh_as_in_perf(tmp_path):
    load, hit, l1, l3 = 2, 2 << 5, 8 << 5, 0x40 << 5
    capture, program = new_capture(memory=True)
    for address, weight, level in [(("baskets", 8), 10, l1), (("baskets", 8), 10, l1), (("harvest",), 80, l3)]:
        capture.sample(PID, program.at("pick"), address=program.at(*address), weight=weight,
                       data_source=load | hit | level)
    path = capture.write(tmp_path / "capture")
    flags = ["--mem-mode", "-s", "local_weight,mem,symbol_daddr,dso_daddr"]
    shares = counts(path, *flags, figure="self")
    assert shares == {(80, "L3 hit", "harvest+0x0", "orchard"): 80, (10, "L1 hit", "baskets+0x8", "orchard"): 20}
    assert [[f"{share:.2f}%", *map(str, key)] for key, share in shares.items()] == [
        row[:5] for row in perf_table(path, *flags)]
    assert "Total weight: 100" in report_text(path, "--mem-mode")
