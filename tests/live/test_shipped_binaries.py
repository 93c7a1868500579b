"""Binaries in the forms in which they are shipped, and names as their programmers write them."""
import collections
import random
import subprocess

import pytest
from harness import GO_ARGS, PROGRAMS, build, json_lines, line_of, lineprobe, run, trace

TILL = "shipped/till.go"


def counts(program, specs):
    hits, _ = trace(*(f"{name}={spec}" for name, spec in specs.items()), command=[program])
    return collections.Counter(hit["event"] for hit in hits)


@pytest.mark.parametrize("compiler, packer", [("gcc -gdwarf-4", "dwp"), ("clang -gdwarf-5", "llvm-dwp")])
def test_a_dwp_package_gives_what_the_whole_file_does(tmp_path, compiler, packer):
    def traced(program):
        hits, _ = trace("-g", "pick $vars", "weigh $params", command=[program, 1])
        return [(hit["event"], hit["srcline"], hit["fields"], [frame["sym"] for frame in hit["stack"]]) for hit in hits]

    sources = PROGRAMS / "orchard_twin.c", PROGRAMS / "orchard.c"
    run(*compiler.split(), "-O2", *sources, "-o", "whole", cwd=tmp_path)
    run(*compiler.split(), "-O2", "-gsplit-dwarf", "-c", *sources, cwd=tmp_path)
    run("gcc", "orchard_twin.o", "orchard.o", "-o", "split", cwd=tmp_path)
    run(packer, "-e", "split", "-o", "split.dwp", cwd=tmp_path)
    for part in tmp_path.glob("*.dwo"):
        part.unlink()
    whole = traced(tmp_path / "whole")
    assert {event for event, _, fields, _ in whole if fields} == {"pick", "weigh"}
    assert traced(tmp_path / "split") == whole


@pytest.mark.parametrize("flags", ["-ldflags=-w", "-ldflags=-s", "-ldflags=-s -buildmode=pie"])
def test_stripped_go_has_functions_lines_and_inlined_calls(flags):
    program = build(TILL, f"go {flags}")
    dear, in_sell = line_of(TILL, "// dear"), line_of(TILL, "// in sell")
    assert counts(program, {"serve": "main.serve", "dear": f"till.go:{dear}", "sell": "main.(*Till).sell",
                            "test": "main.serve:1", "back": "main.serve%return"}) == {
        "serve": 3, "dear": 2, "sell": 2, "test": 3, "back": 3}
    hits, _ = trace("-g", f"main.(*Till).ring cents={GO_ARGS[1]}:s64", command=[program])
    assert [hit["fields"]["cents"] for hit in hits] == [21, 31]
    assert [(frame["sym"], frame["srcline"]) for frame in hits[0]["stack"][1:3]] == [
        ("main.(*Till).sell", f"till.go:{in_sell}"), ("main.serve", f"till.go:{dear}")]
    assert hits[0]["stack"][3]["sym"] == "main.main"


def test_damaged_go_tables_never_crash(tmp_path):
    whole, generator = build(TILL, "go -ldflags=-s").read_bytes(), random.Random(1)
    row = next(line for line in run("objdump", "-h", build(TILL, "go -ldflags=-s")).stdout.splitlines()
               if ".gopclntab" in line).split()
    size, start = int(row[2], 16), int(row[5], 16)
    for _ in range(20):
        damaged = bytearray(whole)
        for _ in range(generator.choice([1, 30, 1000])):
            damaged[start + generator.randrange(generator.choice([72, size, size]))] = generator.randrange(256)
        (tmp_path / "till").write_bytes(damaged)
        assert lineprobe("probe", "-x", tmp_path / "till", "-L", "main.serve", status=None).returncode in (0, 1)


def test_go_functions_by_their_short_names():
    assert counts(build(TILL, "go"), {"bare": "serve", "starless": "Till.ring", "starred": "(*Till).ring",
                                      "wrapped": "Till.Read", "ints": "(*Stack[int]).Push",
                                      "strings": "main.Stack[string].Push", "all": "Stack.Push"}) == {
        "bare": 3, "starless": 2, "starred": 2, "wrapped": 1, "ints": 1, "strings": 2, "all": 3}


def test_a_rust_method_by_its_type_arguments():
    assert counts(build("shipped/item.rs", "rustc"), {"small": "Item<u8>::get", "large": "Item<u32>::get"}) == {
        "small": 1, "large": 2}


def test_lines_and_variables_of_a_running_process():
    program = build("obedient.c")
    with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        for words in ["-L", "tick"], ["-V", "tick"]:
            of_file = lineprobe("probe", "-x", program, *words).stdout
            assert lineprobe("probe", "-p", process.pid, *words).stdout == of_file
        assert "-p needs" in lineprobe("probe", "-p", process.pid, "tick", status=2).stderr


def test_an_absolute_line_after_a_function_gets_that_hint_first():
    line = line_of("orchard.c", "in pick")
    program = build("orchard.c", f"gcc -O2 {PROGRAMS / 'orchard_twin.c'}")
    hint = lineprobe("probe", "-x", program, "-D", f"pick:{line}", status=1).stderr.split("hint: ")[1].splitlines()[0]
    absolute, relative = hint.split("write ")[1].split(" or ")
    shown = lineprobe("probe", "-x", program, "--format", "json", "-D", absolute, "-D", relative).stdout
    first, second = ([site["address"] for site in spec["sites"]] for spec in json_lines(shown))
    assert "counts from" not in lineprobe("probe", "-x", program, "-D", "orchard.c:2", status=1).stderr
    assert absolute == f"orchard.c:{line}" and first and first == second


def test_a_spec_that_the_shell_split_gets_that_hint_first():
    said = lineprobe("trace", "tick", "n", "label", "--", build("obedient.c"), status=1).stderr
    assert "hint: each word is a spec; if these are one, quote them together: 'tick n label'" in said


@pytest.mark.parametrize("source, command, point, hint", [
    ("obedient.c", "gcc -O2 -g1", "tick", "-g1"), ("obedient.c", "clang -O2 -gline-tables-only", "main:3", "-g1"),
    (TILL, "go -ldflags=-s", "main.serve", "-s and -w")])
def test_lines_without_variables_are_named_as_the_cause(source, command, point, hint):
    for words, status in (["-D", f"{point} n"], 1), (["-V", point], 0):
        said = lineprobe("probe", "-x", build(source, command), *words, status=status).stderr
        assert "has lines but no variables" in said and hint in said
