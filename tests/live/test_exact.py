"""Which lines are exact, and the mark on those that are not. Expected counts are the programs' own, or gcov's."""
import collections
import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import (ARCH, PROGRAMS, ROOT, build, json_lines, line_of, lineprobe, record, run, script,
                     skip_for_old_rust, trace)

sys.path.insert(0, str(ROOT / "tests" / "measure"))
from counts import measure  # noqa: E402
from workloads import Workload  # noqa: E402

INEXACT = "sites/inexact.c"
RAN = {"before the loop": 64, "vectorised": 64 * 64, "before the choice": 64, "chosen": 3, "hoisted": 41}


def at(marker):
    return line_of(INEXACT, f"/* {marker} */")


def rows_of(program, *ranges):
    rows = json.loads(lineprobe("lines", "--format", "json", *ranges, "--", program).stdout)["lines"]
    return {row["line"]: row for row in rows}


def fields(program, *specs):
    return [hit["fields"] for hit in trace(*specs, command=[program])[0]]


@pytest.mark.parametrize("compiler", ["gcc -O0", "clang -O0", "gcc -O2", "clang -O2"])
def test_a_count_is_right_or_marked(compiler):
    rows = rows_of(build(INEXACT, compiler), "inexact.c")
    exact = {marker: rows[at(marker)]["count"] for marker in RAN if rows.get(at(marker), {}).get("exact")}
    assert exact == {marker: RAN[marker] for marker in exact}
    assert exact.keys() >= (RAN.keys() if "-O0" in compiler else {"before the loop", "before the choice"})


def built_flow(folder, compiler):
    """A copy, which is surely older than its program. Its lines have no RAN."""
    (folder / "flow.c").write_text(re.sub(r"(?m)^(\t.*)RAN ", r"\1", (PROGRAMS / "sites/flow.c").read_text()))
    run(*compiler.split(), "-g", "flow.c", "-o", "flow", cwd=folder)
    return folder / "flow"


@pytest.mark.parametrize("compiler", ["gcc -O2", "clang -O2"])
def test_the_source_corrects_what_the_code_says(tmp_path, compiler):
    ran = collections.Counter(map(int, run(build("sites/flow.c", "gcc -DCOUNT")).stdout.split()))
    behind, unrolled, folded, not_run = (line_of("sites/flow.c", f"/* {it} */")
                                         for it in ("behind the loop", "unrolled", "folded away", "not run"))
    rows = rows_of(built_flow(tmp_path, compiler), "flow.c")
    exact = {line: rows[line]["count"] for line in (*ran, not_run) if rows.get(line, {}).get("exact")}
    assert exact == {line: ran[line] for line in exact}
    assert {behind, not_run} <= exact.keys() and {unrolled, folded} <= rows.keys()


@pytest.mark.parametrize("compiler", ["gcc -O2", "clang -O2"])
def test_jumps_in_macros_and_included_files_mislead_no_count(compiler):
    text = (PROGRAMS / "sites/hidden_jumps.c").read_text().splitlines()
    ran = {number: int(found[1]) for number, line in enumerate(text, 1) if (found := re.search(r"(\d+) times", line))}
    rows = rows_of(build("sites/hidden_jumps.c", compiler), "hidden_jumps.c")
    exact = {line: rows[line]["count"] for line in ran if rows.get(line, {}).get("exact")}
    assert len(exact) >= 3 and exact == {line: ran[line] for line in exact}


def test_a_call_from_the_main_file_that_was_folded_away_is_no_never(tmp_path):
    """In DWARF 4, the header comes first among the files."""
    (tmp_path / "include").mkdir()
    (tmp_path / "include/size.h").write_text("int size(void)\n{\n\treturn 24;\n}\n")
    (tmp_path / "main.c").write_text('#include "include/size.h"\nint main(int argc, char **argv)\n{\n'
                                     "\treturn argc * size() - 24;\n}\n")
    row = rows_of(build(tmp_path / "main.c", "clang -O2 -gdwarf-4"), "size.h")[3]
    assert row["count"] == 1 or not row["exact"]


def printed_counts(source, folder):
    """How often each line that is marked as counted runs, by a copy that prints its number."""
    (folder / "printing.c").write_text(re.sub(r"(?m)^(.*)/\* counted \*/", r'{ __builtin_printf("%d ", __LINE__); \1 }',
                                              (PROGRAMS / source).read_text()))
    return collections.Counter(map(int, run(build(folder / "printing.c")).stdout.split()))


@pytest.mark.parametrize("compiler, least_exact",
                         [("gcc -O0", 22), ("gcc -O2", 15), ("gcc -O2 -flto", 9), ("clang -O2", 9)])
def test_code_that_is_scheduled_interleaved_or_cloned_misleads_no_count(tmp_path, compiler, least_exact):
    ran = printed_counts("sites/scheduled.c", tmp_path)
    rows = rows_of(build("sites/scheduled.c", compiler), "scheduled.c")
    exact = {line: rows[line]["count"] for line in ran if rows.get(line, {}).get("exact")}
    assert len(exact) >= least_exact and exact == {line: ran[line] for line in exact}


@pytest.mark.parametrize("hides_header", [False, True])
@pytest.mark.parametrize("compiler", ["gcc -O2", "clang -O2"])
def test_a_macro_that_jumps_from_a_test_or_without_a_branch_misleads_no_count(tmp_path, compiler, hides_header):
    shutil.copy(PROGRAMS / "sites/macro_jumps.c", tmp_path)
    header = Path(shutil.copy(PROGRAMS / "sites/macro_jumps.h", tmp_path))
    ran = printed_counts("sites/macro_jumps.c", tmp_path)
    program = build(tmp_path / "macro_jumps.c", compiler)
    if hides_header:
        header.unlink()
    rows = rows_of(program, "macro_jumps.c")
    exact = {line: rows[line]["count"] for line in ran if rows.get(line, {}).get("exact")}
    assert len(exact) >= 10 and exact == {line: ran[line] for line in exact}


def test_a_source_that_was_edited_since_is_not_believed(tmp_path):
    program, source = built_flow(tmp_path, "gcc -O2"), tmp_path / "flow.c"
    trusted, text, built_at = rows_of(program, "flow.c"), source.read_text(), program.stat().st_mtime
    shutil.move(source, tmp_path / "away.c")
    without = rows_of(program, "flow.c")
    assert without != trusted
    for edited, modified in (text, built_at + 10), (text.replace("\t", "\t\t"), built_at - 10):
        source.write_text(edited)
        os.utime(source, (modified, modified))
        rows = rows_of(program, "count_odd")
        assert rows == {line: without[line] for line in rows}


def test_a_result_that_is_computed_ahead_of_its_test_is_hit_where_it_is_used():
    assert fields(build(INEXACT), f"inexact.c:{at('hoisted')} size") == [{"size": n} for n in range(41)]


def test_listings_show_the_mark_and_the_hint_names_an_exact_line():
    program, line = build(INEXACT), at("vectorised")
    assert re.search(rf"(?m)^ *~\d+ #+ +{line} ", lineprobe("lines", "add_to_all", "--", program).stdout)
    listing = lineprobe("probe", "-x", program, "-L", "inexact.c").stdout
    assert f" {line}~ " in listing and f" {at('before the loop')}  " in listing
    result = lineprobe("probe", "-x", program, "--format", "json", "-D", f"inexact.c:{line}", "-D", "add_to_all:2")
    assert [probe["exact"] for probe in json_lines(result.stdout)] == [False, True]
    (nearest,) = re.findall(r"vectorised its loop.*the nearest exact line is inexact.c:(\d+)", result.stderr)
    assert rows_of(program, "add_to_all")[int(nearest)]["exact"]


def test_an_inexact_line_that_was_not_hit_does_not_say_never():
    program = build(INEXACT, "gcc -O2 -Dmain=unused -Wl,--defsym=main=use")
    text = lineprobe("lines", "add_to_all", "--", program, status=None).stdout
    assert re.search(rf"~0 unknown +{at('vectorised')} ", text)
    assert re.search(rf" 0 never +{at('before the loop')} ", text)


def test_hits_and_their_summaries_carry_the_mark(tmp_path):
    capture = tmp_path / "capture"
    record(capture, f"loop=inexact.c:{at('vectorised')} n", "entry=add_to_all n", "end=add_to_all%return",
           command=[build(INEXACT)])
    assert {(hit["event"], hit.get("exact")) for hit in script(capture)} == {
        ("loop", False), ("entry", None), ("end", None)}

    def is_exact(*words):
        answer = json.loads(lineprobe(*words, "-i", capture, "--format", "json").stdout)
        assert answer["count_exact"] != ("may be inexact" in lineprobe(*words, "-i", capture).stdout)
        return answer["count_exact"]

    assert is_exact("hist", "entry n") and is_exact("latency", "entry", "end")
    assert not is_exact("hist", "loop n") and not is_exact("latency", "entry", "loop")


def test_an_expectation_on_an_inexact_count_fails_unless_the_file_accepts_it(tmp_path):
    def verdicts(*lines, status):
        (tmp_path / "test.probes").write_text("\n".join([
            f"probe loop=inexact.c:{at('vectorised')} n", "probe entry=add_to_all", "span wait entry loop",
            f"run {build(INEXACT)}", *lines]))
        result = lineprobe("run", tmp_path / "test.probes", "-o", tmp_path / "capture", status=status)
        return result.stdout + result.stderr

    counts = ["expect loop.count > 0", "expect wait.count == 64", "expect loop.n.sum > 0"]
    failed = verdicts(*counts, "expect entry.count == 64", "expect loop.n.max == 63", status=3)
    assert len(re.findall(r"FAIL.*vectorised its loop.*accept inexact loop", failed)) == failed.count("FAIL") == 3
    verdicts(*counts, "accept inexact loop", status=0)
    assert "lop" in verdicts("accept inexact lop", status=2)


@pytest.mark.parametrize("compiler", ["g++ -O0", "g++ -O2", "clang++ -O0", "clang++ -O2"])
def test_a_coroutine_is_entered_once(compiler):
    program = build("sites/coroutine.cc", f"{compiler} -std=c++20")
    assert fields(program, "count_from first") == [{"first": 10}]
    assert len(fields(program, "count_from:3")) == 4
    yielded = rows_of(program, "count_from")[line_of("sites/coroutine.cc", "/* yielded */")]
    assert yielded["count"] == 4 or not yielded["exact"]


def test_the_lines_of_an_async_fn_count_from_its_name():
    program = build("sites/shapes.rs", "rustc --edition 2021")
    line = line_of("sites/shapes.rs", "// weighed") - line_of("sites/shapes.rs", "async fn weigh")
    assert fields(program, f"shapes::weigh:{line} grams") == fields(program, "shapes::weigh grams") == [
        {"grams": 100}, {"grams": 200}]
    assert len(fields(program, f"shapes.rs:{line_of('sites/shapes.rs', '// searched')}")) == 1


def test_a_match_arm_is_not_placed_on_its_panic():
    program = build("sites/shapes.rs", "rustc --edition 2021 -O")
    result = lineprobe("trace", f"shapes.rs:{line_of('sites/shapes.rs', '// arm')}", "--", program, status=None)
    if "may be inexact" in result.stderr:
        skip_for_old_rust(program, "leaves the arm only a place that is marked as inexact")
    assert re.search("no code|3 hits kept", result.stderr)


def test_go_wrappers_appends_and_functions_without_a_prologue():
    program = Workload("sites/shapes.go", "").built("go")
    asked, appended, bumped = (line_of("sites/shapes.go", f"// {word}") for word in ("asked", "appended", "bumped"))
    units = [{"unit": n} for n in range(1, 6)]
    assert fields(program, f"shapes.go:{asked} unit") == fields(program, "main.box.size:1 unit") == units
    assert len(fields(program, f"shapes.go:{appended}")) == 5
    assert [hit["srcline"] for hit in trace("main.bump:1", command=[program])[0]] == [f"shapes.go:{bumped}"]


@pytest.mark.xdist_group("one file of coverage counts")
@pytest.mark.parametrize("compiler, least_exact, least_without_source",
                         [("gcc -O2", 0.93, 0.85), ("clang -O2", 0.80, 0.65)])
def test_accuracy_on_a_random_program_thorough(compiler, least_exact, least_without_source):
    workload = Workload("branchy-11-60.c", "branchy")
    truth = workload.true_counts()
    unseen = 0.02 if ARCH == "amd64" else 0.03  # for arm64, LLVM works out more loops, which only the source shows
    for has_source, least, most_wrong in (True, least_exact, 0.003), (False, least_without_source, unseen):
        score = measure(workload, compiler, truth, has_source)
        assert score.lines > 500 and score.exact >= least * score.lines
        assert len(score.wrong) <= most_wrong * score.exact and not score.false_nevers
