"""From points to sites. Expected counts are the programs' own; expected addresses come from binutils."""
import json
import re
import shutil
from collections import defaultdict

import pytest
from harness import (ARCH, COMPILERS, GO_ARGS, PROGRAMS, build, json_lines, line_of, lineprobe, major_version, run,
                     trace, x86_only)

LINES = "sites/lines.c"
COUNTED = ["unrolled", "inlined", "cloned", "cold", "macro", "wrapped", "chosen", "called"]


def at(marker):
    return line_of(LINES, f"/* {marker} */")


def hits_by_name(program, specs):
    """For each named spec, the first field of each of its hits; and what the program printed."""
    hits, output = trace(*(f"{name}={spec}" for name, spec in specs.items()), command=[program])
    values = defaultdict(list)
    for hit in hits:
        values[hit["event"]].append(next(iter(hit["fields"].values()), None))
    return values, output


def dry_run(program, spec, *flags):
    (probe,) = json_lines(lineprobe("probe", "-x", program, *flags, "--format", "json", "-D", spec, status=None).stdout)
    return probe


def addresses(program, spec, *flags):
    return [int(site["address"], 16) for site in dry_run(program, spec, *flags)["sites"]]


def symbols(program, nm="nm"):
    return {name: int(address, 16) for address, name in re.findall(r"(?m)^(\w+) \w (\S+)$", run(nm, program).stdout)}


def check_counts(program, specs):
    values, output = hits_by_name(program, specs)
    counters = {name: int(count) for name, count in map(str.split, output.splitlines())}
    assert {name: len(values[name]) for name in specs} == {name: counters[name] for name in specs}


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_line_is_hit_once_per_execution(compiler):
    column = (PROGRAMS / LINES).read_text().splitlines()[at("two") - 1].index("second") + 1
    specs = {name: f"lines.c:{at(name)}" for name in COUNTED}
    if compiler == "clang -O2":
        del specs["unrolled"]  # with no other line in the loop, its rounds look like the pieces of one statement
    check_counts(build(LINES, compiler), {**specs, "first": f"lines.c:{at('two')}",
                                          "second": f"lines.c:{at('two')}:{column}"})


@pytest.mark.parametrize("compiler", [
    "gcc -O2 -gdwarf-2", "gcc -O2 -gdwarf-3", "gcc -O2 -gdwarf-4 -gz", "gcc -O2 -gdwarf64", "gcc -O2 -flto",
    "gcc -O2 -gsplit-dwarf", "gcc -O2 -no-pie -ffunction-sections -Wl,--gc-sections", "clang -O2 -gdwarf-4",
    "clang -O2 -flto -fuse-ld=lld"])
def test_every_form_of_dwarf_gives_the_same_hits(compiler):
    check_counts(build(LINES, compiler), {"inlined": "small", "cloned": "scale:2", "cold": "check:3",
                                          "macro": "check;TWO_STEPS(n)*", "chosen": f"sites/lines.c:{at('chosen')}"})


@pytest.mark.parametrize("compiler", ["g++ -O2 -gdwarf-4", "g++ -O2 -gdwarf-5", "clang++ -O2 -gdwarf-5"])
def test_type_units_add_no_site(compiler):
    program = build("sites/names.cc", f"{compiler} -fdebug-types-section")
    assert len(addresses(program, f"names.cc:{line_of('sites/names.cc', 'n * times')}")) == 1


@pytest.mark.parametrize("compiler", ["gcc -O2", "gcc -O3"])
def test_paths_that_were_merged_are_counted_once(compiler):
    values, _ = hits_by_name(build("sites/merged.c", compiler), {"entered": "clamp value", "line": "clamp:2 value"})
    assert values == {"entered": [1, 9], "line": [1, 9]}


JOINS = {"after a store": range(100, 112, 3), "after a call": range(200, 212, 4), "after a branch": range(300, 312, 2),
         "before a loop": range(400, 412), "after a label": range(500, 512), "after a case": range(600, 612),
         "in rounds": sorted([*range(800, 812)] * 3)}


@pytest.mark.parametrize("compiler", ["gcc -O2", "gcc -Os"])
def test_a_line_without_instructions_is_not_hit_by_other_paths(compiler):
    program = build("sites/joins.c", compiler)
    lines = {marker: line_of("sites/joins.c", f"/* {marker} */") for marker in JOINS}
    for suffix, expected in ((" value", lambda values: list(values)), ("", lambda values: [None] * len(values)),
                             (" value if value > 0 && (value & 4)", lambda values: [n for n in values if n & 4])):
        values, _ = hits_by_name(program, {f"at{line}": f"joins.c:{line}{suffix}" for line in lines.values()})
        assert values == {f"at{lines[marker]}": expected(values) for marker, values in JOINS.items()}
    counted = json.loads(lineprobe("lines", "--format", "json", "joins.c", "--", program).stdout)["lines"]
    counts = {row["line"]: row["count"] for row in counted}
    assert {marker: counts[line] for marker, line in lines.items()} == {key: len(JOINS[key]) for key in JOINS}


def is_marked_on_arm64(program, spec):
    """Its compilers leave some lines no place that is passed once for each execution, and lineprobe must say so."""
    return ARCH == "arm64" and '"exact":false' in lineprobe("probe", "-x", program, "-D", spec, "--format=json").stdout


@pytest.mark.parametrize("compiler", ["gcc -O2", "gcc -Os"])
def test_a_constant_that_is_loaded_early_is_hit_only_on_its_own_paths(compiler):
    program = build("sites/hoisted.c", compiler)
    expected = {"one": [0, 1, 2], "either": [0, 9, 10, 11], "both": [5, 6]}
    lines = {name: line_of("sites/hoisted.c", f"/* {name} */") for name in expected}
    if is_marked_on_arm64(program, f"hoisted.c:{lines['either']}"):
        del expected["either"], lines["either"]  # one of its paths has no instruction of the line
    values, _ = hits_by_name(program, {name: f"hoisted.c:{line} n" for name, line in lines.items()})
    assert values == expected
    counted = json.loads(lineprobe("lines", "--format", "json", "hoisted.c", "--", program).stdout)["lines"]
    assert [row["count"] for row in counted if row["line"] in lines.values()] == [*map(len, expected.values())]


def test_a_call_that_does_not_come_back_leads_to_no_line():
    line = line_of("sites/joins.c", "/* after a call that may leave */")
    result = lineprobe("lines", "--format", "json", f"joins.c:{line}+1", "--", build("sites/joins.c"))
    assert [row["count"] for row in json.loads(result.stdout)["lines"]] == [1]


def test_doubts_about_a_line_are_said():
    def notes(spec):
        return lineprobe("probe", "-x", build("sites/hoisted.c"), "-D", spec).stderr

    assert "did not mark where" in notes(f"hoisted.c:{line_of('sites/hoisted.c', '/* selected */')}")
    assert "no code in 1 of the functions" in notes("sometimes:3")
    assert notes("sometimes:4") == notes("one:3") == ""


def test_a_lasting_probe_says_that_other_tools_get_stray_hits():
    spec = f"joins.c:{line_of('sites/joins.c', '/* after a call */')} value"
    assert "extra hits, except in" in lineprobe("probe", "-x", build("sites/joins.c"), "-D", spec).stderr


@pytest.mark.parametrize("compiler", ["gcc -O3", "clang -O2"])
def test_each_round_of_an_unrolled_loop_is_a_hit(compiler):
    specs = {name.split()[-1]: f"unrolled.c:{line_of('sites/unrolled.c', f'/* {name} */')} i"
             for name in ("in part", "whole", "peeled", "alone", "calling", "tested")}
    values, _ = hits_by_name(build("sites/unrolled.c", compiler), {**specs, "inlined": "store n"})
    rounds = list(range(23))
    if values["alone"][0] is None and major_version("gcc") >= 14:  # it gives the peeled round's i no location
        values["alone"][0] = 0
    if is_marked_on_arm64(build("sites/unrolled.c", compiler), specs["whole"]):
        assert set(values["whole"]) <= set(rounds[:5])
        values["whole"] = rounds[:5]
    assert values == {"part": rounds, "whole": rounds[:5], "peeled": rounds, "inlined": rounds, "alone": rounds,
                      "calling": rounds, "tested": rounds[:7]}


def test_dwz_moves_no_site(tmp_path):
    program = build(LINES)
    copies = [shutil.copy(program, tmp_path / name) for name in ("one", "two")]
    run("dwz", "-m", tmp_path / "common", *copies)
    for spec in ["small", "small:2", "scale", f"lines.c:{at('cold')}"]:
        assert addresses(copies[0], spec) == addresses(program, spec)


def test_inlined_copies_can_be_left_out_or_limited():
    program = build(LINES)
    assert len(addresses(program, "small")) == 2
    assert "inlined" in dry_run(program, "small", "--no-inlines")["error"]
    assert "2 sites" in dry_run(program, "small", "--max-probes", "1")["error"]


@pytest.mark.parametrize("spec, error, hint", [
    ("check:7", "has no code", "check:4, .*check:8"),
    (f"lines.c:{at('no code')}", "has no code", f"lines.c:{at('macro')}"),
    ("small:40", "past the end of small", "small:3"),
    ("chekc", "no function 'chekc'", "similar names: check"),
    ("printf", "no function", "library"),
    ("check@other.c", "defined in other.c", "lines.c"),
    ("ines.c:10", "no code from a file", "lines.c"),
    ("check;*nowhere*", "no line of check matches", "whole line"),
    ("check+9999", "past the end", ""),
    ("small%return", "always inlined", "return statement"),
    ("0x1", "in no function", "link-time"),
])
def test_refusals_say_what_to_try(spec, error, hint):
    probe = dry_run(build(LINES, "gcc -O0"), spec)
    assert re.search(error, probe["error"]) and re.search(hint, probe.get("hint") or "")


def test_symbols_serve_without_dwarf(tmp_path):
    program, stripped, bare = build(LINES), tmp_path / "stripped", tmp_path / "bare"
    run("strip", "-g", "-R", ".note.gnu.build-id", program, "-o", stripped)
    run("strip", "-R", ".note.gnu.build-id", program, "-o", bare)
    check_counts(stripped, {"cloned": "scale", "macro": "check"})
    assert "debug" in dry_run(stripped, "check:3")["error"]
    main = symbols(program)["main"]
    assert addresses(bare, hex(main)) == [main]


@pytest.mark.parametrize("spec", ["if_even", "if_even:0", "if_even:2"])
def test_an_entry_that_some_paths_have_lost_is_counted_or_marked(spec):
    result = lineprobe("trace", spec, "--", build("sites/threaded.c"))
    (calls,) = re.findall(r"(?m)^\d+$", result.stdout)
    assert "may be inexact" in result.stderr or f" {calls} hits kept" in result.stderr


@pytest.mark.parametrize("compiler", COMPILERS)
def test_entries_and_returns_are_hit_once_per_call(compiler):
    values, output = hits_by_name(build("sites/calls.c", compiler), {
        "variadic": "sum count", "parted": "split", "always": "always",
        "deep": "deep%return $retval", "yielded": "yield%return $retval", "tailed": "tail%return $retval"})
    assert output == "11 201 3\n"
    assert [len(values[name]) for name in ("parted", "always")] == [4, 1]
    assert values["variadic"] == [2]
    assert values["deep"] == list(range(1, 202))
    assert values["yielded"] == [1, 2, 1, 2, 1]
    assert values["tailed"] == [11]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_loop_through_the_first_instruction_is_one_call(compiler):
    values, _ = hits_by_name(build("sites/calls.c", compiler), {
        "entered": "count_down n", "opened": "count_down:0", "left": "count_down%return n",
        "chosen": "count_down n if n < 4"})
    assert values == {"entered": [4, 1, 3], "opened": [None] * 3, "left": [4, 1, 3], "chosen": [1, 3]}
    counted = lineprobe("lines", "--format", "json", "count_down", "--", build("sites/calls.c", compiler)).stdout
    assert json.loads(counted)["lines"][0]["count"] == 3


def test_recursion_through_pointers_is_covered_or_mentioned():
    program = build("sites/dispatch.c")
    values, _ = hits_by_name(program, {"left": "visit%return $retval"})
    assert values["left"] == list(range(1, 102))
    assert "64 calls deep" in lineprobe("probe", "-x", program, "-D", "dispatch%return").stderr


@pytest.mark.parametrize("compiler", [*COMPILERS, "gcc -O2 -DWITH_DLSYM"])
def test_a_function_still_sees_its_own_return_address(compiler):
    values, output = hits_by_name(build("sites/callers.c", compiler), {
        "asks": "is_called_from_program%return", "handed": "hands_on%return", "found": "next_symbol%return"})
    assert output == "1 1 1\n"
    assert {name: len(hits) for name, hits in values.items()} == {"asks": 2, "handed": 1, "found": 1}


@pytest.mark.parametrize("compiler", ["g++ -O0", "g++ -O2", "clang++ -O0", "clang++ -O2"])
def test_cxx_names_and_exceptions(compiler):
    expected = {
        "shop::Cart::add n": [1, 2], "Cart::add(int,int) n": [2], "_ZN4shop4Cart3addEi n": [1],
        r"shop::Cart::operator\+ n": [3], r"Cart::operator\<\< n": [4], "Cart::operator() n": [5],
        "shop::twice n": [6, 7], "twice<long> n": [7], "shop::hidden n": [8], "shop::Cart::pa* n": [9],
        "shop::current n": [10], "shop::v2::current n": [10], "Cart::operator bool": [None],
        "Cart::weigh(const Cart&, size_t) const n": [11], "Cart::weigh(Cart &, unsigned) n": [12],
        "Receipt::~Receipt": [None] * 2, "Receipt::~Receipt%return": [None] * 2, "Receipt::Receipt n": [13, 14],
        "parse n": [-1, 0, 1, 2], "parse%return $retval": [0, 2, 4],
        f"names.cc:{line_of('sites/names.cc', '/* catch */')}": [None]}
    specs = {f"probe{number}": spec for number, spec in enumerate(expected)}
    values, output = hits_by_name(build("sites/names.cc", compiler), specs)
    assert output == "caught\n"
    assert {spec: values[name] for name, spec in specs.items()} == expected
    assert "shop::Cart::parse(int)" in dry_run(build("sites/names.cc", compiler), "Cart::parse(long)")["hint"]


def test_rust_paths():
    values, _ = hits_by_name(build("sites/names.rs", "rustc"), {
        "method": "names::ledger::Book::post n", "of_trait": "ledger::Book::check n", "generic": "ledger::keep n",
        "by_trait": "Audit::check n", "in_crate": "crate::ledger::Book::post n",
        "line": f"names.rs:{line_of('sites/names.rs', '// sum')} fee"})
    assert values == {"method": [20], "of_trait": [3], "generic": [4, 5], "line": [2], "by_trait": [3],
                      "in_crate": [20]}


def test_go_survives_and_restarts_are_not_calls():
    values, _ = hits_by_name(build("sites/stacks.go", "go"), {
        "entered": "main.(*diver).dive n", "left": f"main.(*diver).dive%return {GO_ARGS[0]}:s64",
        "line": "main.(*diver).dive:6", "generic": "main.(*bag).put"})
    assert len(values["generic"]) == 2
    assert values["entered"] == list(range(31))
    assert values["left"] == [sum(range(n, 30)) for n in range(30, -1, -1)]
    assert len(values["line"]) == 30


@pytest.mark.parametrize("compiler", COMPILERS)
def test_aliases_versions_ifuncs_statics_and_marks(compiler):
    folder = PROGRAMS / "sites"
    program = build("sites/symbols.c", f"{compiler} {folder}/twin.c -Wl,-E,--version-script={folder}/versions.map")
    values, _ = hits_by_name(program, {
        "alias": "other_name n", "versions": "dial n", "old": r"dial\@V1 n", "picked": "mix n", "statics": "helper n",
        "twin": "helper@twin.c n", "globbed": "dial_* n", "marked": "%shop:sale $params"})
    assert values == {"alias": [1], "versions": [2, 3], "old": [2], "picked": [4], "statics": [5, 6], "twin": [6],
                      "globbed": [2, 3], "marked": [7]}


@pytest.mark.parametrize("linker", ["bfd", "lld", "mold", "lld -Wl,-z,separate-loadable-segments"])
def test_a_semaphore_is_raised_or_there_is_a_warning(linker):
    folder = PROGRAMS / "sites"
    program = build("sites/symbols.c",
                    f"gcc {folder}/twin.c -Wl,-E,--version-script={folder}/versions.map -fuse-ld={linker}")
    result = lineprobe("trace", "--format", "json", "%shop:sale", "--", program)
    assert ('"sale"' in result.stdout) != ("mapped twice" in result.stderr)


@x86_only("the program has x86 assembly")
def test_sites_move_off_instructions_that_uprobes_refuse():
    program = build("sites/instructions.c")
    start = symbols(program)
    values, _ = hits_by_name(program, {"locked": "locked", "vector": "vector %di", "guarded": "guarded %di",
                                       "looped": "guarded_loop"})
    assert {len(hits) for hits in values.values()} == {3} and len(values) == 4
    assert addresses(program, "vector %di") == [start["vector"] + 4]
    assert "lock prefix" in dry_run(program, "locked +0(%di)")["error"]
    assert "lock prefix" in dry_run(program, "locked+0")["error"]
    assert "wide+0 and wide+5" in dry_run(program, "wide+2")["hint"]
    assert "each round of the loop" in lineprobe("probe", "-x", program, "-D", "looping").stderr


@x86_only("the program has x86 assembly")
def test_an_entry_moves_to_an_emulated_instruction_that_runs_as_often():
    program = build("sites/instructions.c")
    start = symbols(program)
    assert addresses(program, "guarded") == [start["guarded"] + 4]
    assert addresses(program, "guarded+0") == [start["guarded"]]
    assert addresses(program, "guarded_loop") == [start["guarded_loop"]]


def test_arm64_sites():
    program = build("sites/calls.c", "aarch64-linux-gnu-gcc -O2")
    listing = run("aarch64-linux-gnu-objdump", "-d", "--disassemble=deep", program).stdout
    assert addresses(program, "deep") == [symbols(program, "aarch64-linux-gnu-nm")["deep"]]
    assert addresses(program, "deep%return") == [int(ret, 16) for ret in re.findall(r"(\w+):.*\tret", listing)]
    assert "deep+0 and deep+4" in dry_run(program, "deep+2")["hint"]
    assert "n=%x0" in dry_run(program, "leaf:2 n")["sites"][0]["definition"]


@pytest.mark.parametrize("compiler", ["gcc -O2", "clang -O2", "gcc -O2 -flto"])
def test_scanning_a_large_binary_finds_what_reading_all_of_it_does(compiler, tmp_path):
    """A glob reads every unit. The filler makes the DWARF large, and has a string that ends in "scale"."""
    members = "".join(f"int member{number};" for number in range(100))
    filler, program = tmp_path / "filler.c", tmp_path / "large"
    filler.write_text("".join(f"struct filler{n} {{ {members} }} rescale{n or ''};\n" for n in range(1100)))
    run(*compiler.split(), "-g", "-Wl,-E", filler, PROGRAMS / LINES, PROGRAMS / "sites/twin.c", "-o", program)
    run("strip", "--strip-all", "--keep-section=.debug_*", program)
    for name in ["small", "scale", "use", "helper"]:
        assert addresses(program, name) == addresses(program, f"[{name[0]}]{name[1:]}")
