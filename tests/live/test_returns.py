"""Returns after tail calls, and functions that share their code. Expected values are the programs' own."""
import json
import re
import shutil
from collections import defaultdict

import pytest
from harness import build, line_of, lineprobe, run, trace, x86_only


def tails(compiler="g++ -O2"):
    library = build("sites/tail_library.c", "gcc -O2 -fPIC -shared")
    return library, [build("sites/tails.cc", f"{compiler} {library}"), "seven"]


def printed(output):
    calls = defaultdict(list)
    for name, n, result in map(str.split, output.splitlines()):
        calls[name].append((int(n), int(result)))
    return calls


def returned(hits, name):
    return [(hit["fields"].get("n", 0), hit["fields"]["retval"]) for hit in hits if hit["sym"] == name]


@pytest.mark.parametrize("compiler", ["g++ -O2", "clang++ -O2", "clang++ -Os"])
def test_a_tail_call_returns_when_its_callee_does_and_not_if_that_throws(compiler):
    _, command = tails(compiler)
    hits, output = trace("o[ut]*er%return n $retval", "sometimes%return n $retval", command=command)
    assert output == run(*command).stdout
    for name in "outer", "other", "sometimes":
        assert len(printed(output)[name]) == 11 and returned(hits, name) == printed(output)[name]


def test_a_condition_sees_the_result_of_a_tail_call():
    hits, output = trace("outer%return n $retval if $retval > 1000", command=tails()[1])
    assert returned(hits, "outer") == [call for call in printed(output)["outer"] if call[1] > 1000] != []


def test_tail_calls_in_a_library():
    library, command = tails()
    hits, output = trace("-x", library, "apply%return n $retval", "hand_on%return n $retval",
                         "rest_length%return $retval", command=command)
    assert output == run(*command).stdout
    for name, count in ("apply", 3), ("hand_on", 3), ("rest_length", 1):
        assert len(printed(output)[name]) == count and returned(hits, name) == printed(output)[name]


@pytest.mark.parametrize("spec, count, unpaired", [("outer", 11, 1), ("apply", 3, 1)])
def test_latency_runs_to_the_end_of_a_tail_call(spec, count, unpaired):
    answer = json.loads(lineprobe("latency", "--format", "json", spec, "--", *tails()[1]).stdout.splitlines()[-1])
    assert (answer["count"], answer["unpaired"], answer["cut_short"]) == (count, unpaired, 0)


@pytest.mark.parametrize("name, results", [("visit", range(1, 102)), ("sorted", range(80)), ("relay", range(90))])
def test_no_return_is_lost_in_a_deep_recursion(name, results):
    hits, _ = trace(f"{name}%return $retval", command=[build("sites/dispatch.c")])
    assert [hit["fields"]["retval"] for hit in hits] == list(results)


def test_a_go_method_returns_from_its_wrapper():
    hits, _ = trace("main.coin.worth%return count $retval", command=[build("sites/wrapped.go", "go")])
    assert [hit["fields"] for hit in hits] == [{"count": 3, "retval": 15}, {"count": 4, "retval": 80}]


FOLDED = "sites/folded.cc"


@pytest.mark.parametrize("compiler", ["g++ -O2", *(f"{compiler} -O2 -ffunction-sections -fuse-ld={linker} -Wl,--icf=all"
                                                   for compiler, linker in [("clang++", "lld"), ("clang++", "gold"),
                                                                            ("g++ -fno-ipa-icf", "mold")])])
def test_folded_functions_are_refused_and_aliases_are_not(compiler):
    program = build(FOLDED, compiler)
    line = f"folded.cc:{line_of(FOLDED, '/* width */')}"
    by_linker = ["Box::left", "Box::right", "scaled<long>"] if "icf=all" in compiler else []
    symbols = run("nm", "-C", program).stdout
    if len(set(re.findall(r"^(\w+) \w .*scaled<", symbols, re.M))) > 1:
        by_linker = by_linker[:-1]  # not every linker folds those
    for spec in ["width", "height", "width%return", "width:2", line, *by_linker]:
        assert "folded into one" in lineprobe("probe", "-x", program, "-D", spec, status=None).stderr, spec
    assert "folded into one" in lineprobe("lines", "width", "--", program, status=None).stderr
    hits, _ = trace("nickname n", "scaled n", command=[program])
    assert sorted(hit["fields"]["n"] for hit in hits) == [3, 4, 5]


def test_functions_that_mold_folded_are_refused_without_their_symbols(tmp_path):
    """Newer releases drop those themselves."""
    program = tmp_path / "folded"
    run("llvm-objcopy", *(f"--strip-symbol={name}" for name in ("height", "_ZN3Box5rightEi", "_Z6scaledIxET_S0_")),
        build(FOLDED, "g++ -fno-ipa-icf -O2 -ffunction-sections -fuse-ld=mold -Wl,--icf=all"), program)
    for spec in "width", "height", f"folded.cc:{line_of(FOLDED, '/* height */')}", "Box::left", "Box::right":
        assert "folded into one" in lineprobe("probe", "-x", program, "-D", spec, status=None).stderr, spec
    hits, _ = trace("nickname n", "scaled n", command=[program])
    assert sorted(hit["fields"]["n"] for hit in hits) == [3, 4, 5]


def test_rust_functions_that_were_merged_without_a_trace_are_refused():
    program = build("sites/merged.rs", "rustc -O")
    symbols = run("nm", "-C", program).stdout
    for pair in ("width", "height"), ("left", "right"):
        (kept,) = [name for name in pair if re.search(rf"merged::.*\b{name}\b", symbols)]
        for spec in kept, f"{kept}%return", f"{kept}:1":
            message = lineprobe("probe", "-x", program, "-D", f"merged::{'Span::' * ('left' in pair)}{spec}",
                                status=None).stderr
            assert "folded into one" in message and all(name in message for name in pair), spec
    hits, output = trace("depth=merged::depth", "middle=merged::Span::middle", command=[program])
    assert [f"{name} {[hit['event'] for hit in hits].count(name)}" for name in ("depth", "middle")] == \
        output.splitlines()


@pytest.mark.parametrize("flags", ["", "-ffunction-sections -fcf-protection"])
def test_twins_whose_calls_gcc_redirected_are_refused(flags):
    program = build("sites/twins.c", f"gcc -O2 {flags}")
    assert len(re.findall(r"\t(?:call|bl)\s.*<north>", run("objdump", "-d", program).stdout)) == 2
    for spec, twin in ("north", "south"), ("south", "north"), ("east", "west"), ("west", "east"):
        message = lineprobe("probe", "-x", program, "-D", spec, status=None).stderr
        assert "folded into one" in message and twin in message
    assert lineprobe("probe", "-x", program, "-D", "main").stderr == ""


@x86_only("the program is x86 assembly")
def test_an_alias_in_assembly_is_not_taken_for_a_folded_function():
    hits, _ = trace("main", "also_main", command=[build("sites/aliased.s")])
    assert len(hits) == 2


@x86_only("the program has x86 assembly")
def test_a_jump_to_the_part_of_another_function_is_a_tail_call():
    hits, _ = trace("pick_*%return $retval:s32", command=[build("sites/parts.c", "gcc -O2 -static")])
    returns = sorted((hit["sym"], hit["fields"]["retval"]) for hit in hits)
    assert returns == [("pick_one", 2), ("pick_one", 12), ("pick_two", 12)]  # the inlined call ends in the part too


def test_a_calling_library_is_unprobed_before_it_is_rewritten(tmp_path):
    library, _ = tails()
    caller = shutil.copy(build("sites/tail_caller.c", f"gcc -O2 -fPIC -shared {library}"), tmp_path)
    program = build("sites/tail_rewriter.c", f"gcc -O2 -Wl,--no-as-needed {caller}")
    result = lineprobe("trace", "-x", library, "apply%return $retval", "--", program, caller)
    assert "retval=3" in result.stdout and f"{caller} was opened for writing" in result.stderr


def test_a_stub_of_mold_is_not_the_function_that_it_leads_to(tmp_path):
    (tmp_path / "a.cc").write_text("#include <stdexcept>\nint main() { std::runtime_error error(\"no\"); }")
    run("g++", "-g", "-O2", "-fuse-ld=mold", "a.cc", cwd=tmp_path)
    assert re.search(r"runtime_error.*\$plt", run("nm", tmp_path / "a.out").stdout)
    assert "runtime_error" not in lineprobe("probe", "-x", tmp_path / "a.out", "-F").stdout
