"""A value that the code shows to be out of date is withheld, and one like it that is not is still shown."""
import collections
import functools
import os
import random
import re
import shutil
import sys
from pathlib import Path

import pytest

from harness import ARCH, COMPILERS, PROGRAMS, ROOT, build, json_lines, line_of, lineprobe, major_version, run, trace
from test_values import at, column, fields_by_probe

sys.path.insert(0, str(ROOT / "tests" / "measure"))
from branchy import branchy_program  # noqa: E402

STALE = "values/stale.c"
LINES = {"in a register": "position", "never stored again": "left", "filled by a callee": "got",
         "read again": "got", "clamped": "got",
         "before any store": "later either point", "a new round": "fresh",
         "all stored": "fresh later either point", "narrowed": "eighth rest third", "after padding": "a",
         "a library may still read it": "parsed"}
TRUTHS = {"in a register": [{"position": 9}, {"position": 13}, {"position": 18}],
          "never stored again": [{"left": 119}, {"left": 356}, {"left": 1067}],
          "filled by a callee": [{"got": 40}], "read again": [{"got": 40}], "clamped": [{"got": 10}],
          "a library may still read it": [{"parsed": 300}],
          "before any store": [{"later": None, "either": None, "point": None}], "a new round": [{"fresh": None}] * 2,
          "all stored": [{"fresh": fresh, "later": 6, "either": 2, "point": {"x": 1, "y": 1}} for fresh in (6, 7)],
          "narrowed": [{"eighth": 1327, "rest": 2, "third": 237}, {"eighth": 12, "rest": 2, "third": 0}],
          "after padding": [{"a": 78}]}


@functools.cache
def shown(compiler):
    specs = {f"line{i}": at(STALE, f"/* {marker} */") + " $vars" for i, marker in enumerate(LINES)}
    hits, _ = fields_by_probe(build(STALE, compiler), specs)
    return {marker: [{name: hit[name] for name in names.split()} for hit in hits[f"line{i}"]]
            for i, (marker, names) in enumerate(LINES.items())}


@pytest.mark.parametrize("compiler", ["gcc -O0", "clang -O0"])
def test_without_optimisation_just_the_unassigned_are_withheld(compiler):
    assert shown(compiler) == TRUTHS


@pytest.mark.parametrize("marker", [marker for marker in LINES if marker not in ("before any store", "a new round")])
def test_optimised_values_are_right_or_withheld(marker):
    hits = shown("gcc -O2")[marker]
    assert len(hits) == len(TRUTHS[marker])
    for hit, truth in zip(hits, TRUTHS[marker]):
        assert hit == {name: None if hit[name] is None else value for name, value in truth.items()}


def test_values_that_are_up_to_date_are_still_shown():
    hits = shown("gcc -O2")
    for marker in "filled by a callee", "read again", "a library may still read it", "after padding":
        assert hits[marker] == TRUTHS[marker]
    assert hits["narrowed"][0]["third"] == 237 and hits["narrowed"][1] == TRUTHS["narrowed"][1]


@pytest.mark.parametrize("compiler", ["gcc -O2", "clang -O2"])
def test_a_parameter_at_the_entry_never_has_its_next_value(compiler):
    hits, _ = fields_by_probe(build("values/reassigned.c", compiler), {
        "constant": "to_constant $params", "each": "to_each_other $params"})
    assert hits["constant"] in ([{"a": 11, "b": 2}], [{"a": None, "b": 2}])
    may_lack_both = compiler == "clang -O2" and major_version("clang") >= 19
    assert hits["each"] in ([{"a": 21, "b": 3}], [{"a": None if may_lack_both else 21, "b": None}])


def test_an_async_methods_self_does_not_outlive_its_poll():
    source = "values/polled.rs"
    hits, _ = fields_by_probe(build(source, "rustc --edition 2021"), {
        "before": at(source, "before the wait") + " $vars", "after": at(source, "after the wait") + " $vars"})
    assert column(hits["before"], "self") == [{"stock": 50}]
    (after,) = hits["after"]
    assert after["self"] in (None, {"stock": 50}) and (after["count"], after["left"], after["twice"]) == (3, 47, 94)


def test_an_assignment_that_was_put_off_is_not_shown_undone(tmp_path):
    source = "values/moved.go"
    run("go", "build", "-o", tmp_path / "moved", PROGRAMS / source, env={**os.environ, "CGO_ENABLED": "0"})
    hits, _ = fields_by_probe(tmp_path / "moved", {"added": at(source, "// added") + " $vars"})
    assert column(hits["added"], "total") in ([7, 9], [None, None]) and column(hits["added"], "n") == [2, 2]


REWRITTEN = {"go": ("values/rewritten.go", {"folded": [19], "dropped": [26], "aliased": [0, 0, 1, 1], "summed": [64]}),
             "clang -O2": ("values/rewritten.c", {"early": [5], "joined": [11], "stepped": [5, 2, 1], "swapped": [12],
                                                  "pending": [42], "finished": [4]}),
             "gcc -O2": ("values/rewritten.c", {"looped": [1, 32, 32]})}


def assert_right_or_withheld(values, truths):
    assert values == [None if value is None else truth for value, truth in zip(values, truths, strict=True)]


def rewritten(compiler, program, *options):
    source, truths = REWRITTEN[compiler]
    specs = [f"{marker}={at(source, f'// {marker}')} $vars" for marker in truths]
    hits, _ = trace(*options, *specs, command=[program])
    return {marker: [hit for hit in hits if hit["event"] == marker] for marker in truths}


@pytest.mark.parametrize("compiler", REWRITTEN)
def test_a_value_is_that_of_the_assignment_that_reaches_the_line(compiler):
    source, truths = REWRITTEN[compiler]
    for marker, hits in rewritten(compiler, build(source, compiler)).items():
        assert_right_or_withheld([hit["fields"]["a"] for hit in hits], truths[marker])
        assert {hit["fields"]["kept"] for hit in hits} == {9}


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_name_after_a_block_is_not_that_of_the_block(compiler):
    source = "values/rewritten.c"
    hits, _ = fields_by_probe(build(source, compiler), {"after": at(source, "// shadowed") + " a"})
    assert hits["after"] == [{"a": 1}]


def test_the_reason_names_the_assignment_and_a_value_that_fits_is_shown():
    source, _ = REWRITTEN["go"]
    hits = rewritten("go", build(source, "go"))
    assert hits["folded"][0]["unavailable"]["a"].endswith(f"assignment on line {line_of(source, 'a += 14')}")
    assert hits["summed"][0]["fields"]["a"] == 64


@pytest.mark.parametrize("damage", ["missing", "cut", "shuffled", "unbalanced"])
def test_a_source_that_does_not_fit_does_no_harm(tmp_path, damage):
    source, _ = REWRITTEN["go"]
    text = (PROGRAMS / source).read_text()
    shuffled = "\n".join(" ".join(random.Random(i).sample(line.split(), len(line.split())))
                         for i, line in enumerate(text.split("\n")))
    damaged = {"missing": "", "cut": text[:text.index("a += 14")] + '"', "shuffled": shuffled,
               "unbalanced": text.replace("emit(", "{ emit((")}
    (tmp_path / "rewritten.go").write_text(damaged[damage])
    hits = rewritten("go", build(source, "go"), "--source", tmp_path)
    assert (hits["summed"][0]["fields"]["kept"], hits["dropped"][0]["fields"]["kept"]) == (9, 9)
    assert hits["dropped"][0]["fields"]["a"] is None


@pytest.mark.parametrize("compiler, hides_header", [("clang -O2", False), ("clang -O2", True), ("clang++ -O2", False),
                                                    ("g++ -O2", False)])
def test_an_assignment_by_a_macro_or_a_reference_leaves_no_stale_value(tmp_path, compiler, hides_header):
    lines = (PROGRAMS / "values/unseen.c").read_text().split("\n")
    header = Path(shutil.copy(PROGRAMS / "values/unseen.h", tmp_path))
    (tmp_path / "unseen.c").write_text("\n".join(lines))
    (tmp_path / "printing.c").write_text("\n".join(
        line.replace("/* look */", f'__builtin_printf("{number} %d\\n", value);')
        for number, line in enumerate(lines, 1)))
    truths = collections.defaultdict(list)
    for number, value in map(str.split, run(build(tmp_path / "printing.c", compiler)).stdout.splitlines()):
        truths[number].append(int(value))
    program = build(tmp_path / "unseen.c", compiler)
    if hides_header:
        header.unlink()
    hits, _ = fields_by_probe(program, {f"line{number}": f"unseen.c:{number} $vars" for number in truths})
    shown = {number: [hit.get("value") for hit in hits[f"line{number}"]] for number in truths}
    assert len(truths) >= 6
    for number, values in shown.items():
        assert_right_or_withheld(values, truths[number])
    assert hides_header or {hit["kept"] for each in hits.values() for hit in each} == {9}


@pytest.mark.parametrize("compiler", ["gcc -O2", "clang -O2"])
def test_memory_is_not_shown_with_a_store_out_of_turn(compiler):
    source = "values/stores.c"
    hits, _ = fields_by_probe(build(source, compiler), {
        "pair": at(source, "between") + " *job", "chain": at(source, "behind") + " *job->next",
        "global": at(source, "counted") + " totals"})
    (pair,), (chain,), (both,) = hits["pair"], hits["chain"], hits["global"]
    for shown in pair["job"], chain["next"], both["totals"]:
        assert_right_or_withheld([shown[name] for name in ("first", "second", "third", "fourth")], [11, 12, 3, 4])
        assert shown["kept"] == 9


@pytest.mark.parametrize("argument, truth", [("*job->cell", 1), ("job->cells[0..2]", [0, 0]), ("job->cells[n]", 0)])
def test_a_store_out_of_turn_is_seen_within_an_expression(argument, truth):
    source = "values/stores.c"
    result = lineprobe("trace", "--format", "json", f"{at(source, 'pointed')} it={argument}", "--", build(source),
                       status=None)
    shown = [hit["fields"]["it"] for hit in json_lines(result.stdout)]
    assert shown in ([truth], [None]) or "was moved across this line" in result.stderr


@pytest.mark.parametrize("compiler", ["gcc -O2", "gcc -O2 -fstack-clash-protection"])
def test_what_is_spilled_in_a_large_or_varying_frame_is_found(compiler):
    source, markers = "values/large_frames.c", ["over a page", "in two steps", "probed in a loop", "of varying size",
                                                "small and varying"]
    hits, output = trace(*(at(source, f"/* {marker} */") + " $vars" for marker in markers),
                         command=[build(source, compiler)])
    for hit, line in zip(hits, output.splitlines(), strict=True):
        values = [hit["fields"][name] for name in "abcdefghijklmn"]
        assert_right_or_withheld(values, list(map(int, line.split())))
        assert values.count(None) <= (5 if ARCH == "arm64" else 11)  # gcc loses some


def test_a_slot_that_another_variable_has_taken_is_not_shown():
    source = "values/reused_slots.c"
    (hit,), output = trace(at(source, "dead by now") + " $vars", command=[build(source, "clang -O2")])
    assert_right_or_withheld([hit["fields"].get(f"wide{n}") for n in range(14)], list(map(int, output.split())))
    assert hit["fields"]["narrow13"] == 7 * 29


def test_merged_instances_of_rust_never_show_anothers_type():
    hits, _ = fields_by_probe(build("values/instances.rs", "rustc -O --edition 2021"), {
        "show": "instances::show $params", "sum": "instances::sum $params", "back": "instances::sum%return $retval",
        "keep": "instances::keep $params", "largest": "instances::largest $params"})
    assert_right_or_withheld(column(hits["show"], "value"), [{"from": -1, "to": 2}, [1.5, 2.5]])
    assert_right_or_withheld(column(hits["sum"], "a"), [-5, 4000000000])
    assert_right_or_withheld(column(hits["back"], "retval"), [-4, 4000000002])
    assert column(hits["show"], "round") == column(hits["sum"], "b") == [1, 2]
    assert column(hits["keep"], "only") == [{"from": -1, "to": 2}]
    assert column(hits["largest"], "items") == [[-3, -1], [-7, 4], [0.5, -2.0]]


@pytest.mark.parametrize("compiler", ["g++ -O2", "clang++ -O2 -ffunction-sections -fuse-ld=lld -Wl,--icf=all",
                                      "g++ -O2 -fno-ipa-icf -ffunction-sections -fuse-ld=gold -Wl,--icf=all"])
def test_folded_instances_of_templates_never_show_anothers_type(compiler):
    hits, _ = fields_by_probe(build("values/instances.cc", compiler), {
        "show": "show $params", "doubled": "doubled $params", "back": "doubled%return $retval"})
    assert_right_or_withheld(column(hits["show"], "value"), [{"from": -1, "to": 2}, {"x": 1.5, "y": 2.5}])
    assert_right_or_withheld(sorted(column(hits["doubled"], "n"), key=str), [-5, 2000000000])
    assert_right_or_withheld(sorted(column(hits["back"], "retval"), key=str), [-10, 4000000000])
    assert column(hits["show"], "round") == [1, 2]


@pytest.mark.parametrize("suffix, compiler, report, least_right", [
    ("go", "go", "println({}, a, b, c);", 0.5),
    ("rs", "rustc -O --edition 2021", 'eprintln!("{} {{a}} {{b}} {{c}}");', 0.75)], ids=["go", "rust"])
def test_a_random_program_shows_the_values_that_it_prints_thorough(tmp_path, suffix, compiler, report, least_right):
    lines = branchy_program(suffix, 7, 14).split("\n")
    numbers = [number for number, line in enumerate(lines, 1) if re.match(r"\t+(?![\t}]|for|let|c :=)", line)]
    (tmp_path / f"plain.{suffix}").write_text("\n".join(lines))
    (tmp_path / f"printing.{suffix}").write_text("\n".join(
        report.format(number) + line if number in numbers else line for number, line in enumerate(lines, 1)))
    truths = collections.defaultdict(list)
    for number, *values in map(str.split, run(build(tmp_path / f"printing.{suffix}", compiler)).stderr.splitlines()):
        truths[number] += [list(map(int, values))] if values else []
    program = build(tmp_path / f"plain.{suffix}", compiler)
    listing = [word for number in numbers for word in ("-D", f"plain.{suffix}:{number}")]
    plans = json_lines(lineprobe("probe", "-x", program, "--format", "json", *listing, status=None).stdout)
    hits, _ = fields_by_probe(program, {f"line{plan['spec'].split(':')[1]}": plan["spec"] + " $vars"
                                        for plan in plans if plan.get("sites")})
    counted = {number: each for number in truths if len(each := hits.get(f"line{number}", [])) == len(truths[number])}
    pairs = [(hit.get(name), value) for number, each in counted.items()
             for hit, row in zip(each[:20], truths[number]) for name, value in zip("abc", row)]
    right = sum(shown == value for shown, value in pairs)
    wrong = sum(shown not in (None, value) for shown, value in pairs)
    assert len(pairs) > 2000 and right >= least_right * len(pairs) and wrong <= 0.01 * right


def test_a_sample_of_real_code_stays_accurate_thorough():
    """One wrong variable is 0.5% of so small a sample. gdb has 3.6% and 4.9%."""
    run(sys.executable, ROOT / "tests/measure/values.py", "--workload=hashes", "--workload=branchy", "--lines=60",
        "--compiler=gcc -O2", "--compiler=clang -O2", timeout=600)
