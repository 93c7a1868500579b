"""Values whose place or layout is unusual, against the numbers in the programs' sources."""
import os

import pytest

from harness import ARCH, PROGRAMS, build, lineprobe, run, trace
from test_values import at, column, fields_by_probe

CLASSES = "values/passed_classes.cc"


def refusal(program, spec):
    return lineprobe("probe", "-x", program, "-D", spec, status=1).stderr


@pytest.mark.parametrize("flags", ["-flto-partition=1to1", "-flto-partition=max", "-flto-partition=one"])
def test_globals_keep_their_types_under_lto(flags):
    other = build("values/partitions.c", "gcc -O2 -flto -c -DOTHER")
    hits, _ = fields_by_probe(build("values/partitions.c", f"gcc -O2 -flto {flags} {other}"), {
        "gauge": "gauge drift tank level LIMIT if drift < 0", "adjust": "adjust%return level"})
    assert hits == {"gauge": [{"drift": -2, "tank": {"fill": 41, "leak": -3}, "level": -5, "LIMIT": "LIMIT"}],
                    "adjust": [{"level": -7}]}


@pytest.mark.parametrize("compiler", ["gcc -O2", "gcc -O0 -gdwarf-4"])
def test_big_endian_members(compiler):
    hits, _ = fields_by_probe(build("values/byte_order.c", compiler + " -Wno-scalar-storage-order"), {
        "all": "take *packet if packet->port == 443", "cast": "take packet->port:x32 if packet->drift >= 0"})
    assert hits["all"] == [{"packet": {"port": 443, "version": 4, "words": 5, "flags": 2, "offset": 1234, "drift": -6,
                                       "kind": "PONG", "pair": [7, -8], "ratio": 1.5, "total": -5000000000,
                                       "name": "one"}}]
    assert hits["cast"] == [{"port": 80}]


def test_fortran_arrays():
    source = "values/arrays.f90"
    program = build(source, "gfortran -O0")
    filled = at(source, "! filled")
    hits, _ = fields_by_probe(program, {
        "fixed": filled + " shift grid a=shift[-2] b=shift[i] c=grid[2][1] row=grid[1] held",
        "grown": filled + " grown a=grown[6] b=grown[1] unset",
        "shaped": at(source, "! shaped") + " slice a=slice[3]",
        "sized": at(source, "! sized") + " a=given[2][1] row=given[1]"})
    assert hits["fixed"] == [{"shift": [98, 99, 100, 101, 102], "grid": [[11, 12, 13], [21, 22, 23]], "a": 98, "b": 99,
                              "c": 21, "row": [11, 12, 13], "held": {"count": 2, "items": None}}]
    assert hits["grown"] == [{"grown": [50, 60, 70], "a": 60, "b": None, "unset": None}]
    assert hits["shaped"] == [{"slice": [21, 22, 23], "a": 23}]
    assert hits["sized"] == [{"a": 22, "row": [11, 12, 13]}]
    assert "from index 1" in refusal(program, filled + " grid[0]")


@pytest.mark.parametrize("flags", ["", "-N -l"])
def test_go_results_and_structs_in_registers(tmp_path, flags):
    source = "values/results.go"
    program = tmp_path / "results"
    run("go", "build", f"-gcflags={flags}", "-o", program, PROGRAMS / source, env={**os.environ, "CGO_ENABLED": "0"})
    hits, _ = fields_by_probe(program, {
        "deferred": "main.deferred%return $retval $params", "named": "main.named%return $retval",
        "cost": "main.cost r", "walk": at(source, "// walking") + " $vars"})
    assert hits["deferred"] == [{"retval": {"r0": 5, "r1": "done"}, "n": 4}]
    assert [list(hit["retval"].values()) for hit in hits["named"]] == [[10, True, 6]]
    assert hits["cost"] == [{"r": {"secure": True, "host": "north", "port": 443, "hops": 9}}]
    (span,) = column(hits["walk"], "s")
    assert {(name, value) for name, value in (span or {}).items() if value is not None} <= {
        ("from", 1), ("to", 3), ("step", 7)}


@pytest.mark.parametrize("compiler", ["g++ -O2 -fno-ipa-sra", "g++ -O2 -fno-ipa-sra -gdwarf-4 -gstrict-dwarf",
                                      "clang++ -O0 -stdlib=libc++ -fstandalone-debug"])
def test_cxx_results_optionals_and_tuples(compiler):
    if "strict" in compiler and ARCH == "arm64":
        assert "hides how" in lineprobe("probe", "-x", build(CLASSES, compiler + " -std=c++17"), "-D",
                                        "pinned%return $retval.n", status=None).stderr
        return
    names = ["pinned", "movable", "counted", "assignable", "extended"]
    hits, _ = fields_by_probe(build(CLASSES, compiler + " -std=c++17"), {
        **{name: f"{name}%return $retval.n" for name in names},
        "lookup": "lookup%return $retval held=*$retval $retval.has_value()",
        "found": "lookup%return key if $retval == 3", "other": "lookup%return key if $retval != 3",
        "show": "show row note second=row[1]", "empty": "show n=row[0] if !note", "noted": 'show row[0] if note ~ "n*"',
        "total": "Broker::total *this this->Seller::id own=Buyer::id"})
    assert [column(hits[name], "n") for name in names] == [[101], [201], [301], [401], [501]]
    assert hits["lookup"] == [{"retval": 3, "held": 3, "has_value": True},
                              {"retval": None, "held": None, "has_value": False}]
    assert (hits["found"], hits["other"]) == ([{"key": 1}], [{"key": -1}])
    assert hits["show"] == [{"row": [1, "two", {}, [ord("c"), -4]], "note": "noted", "second": "two"},
                            {"row": [2, "", {}, [ord("d"), 5]], "note": None, "second": ""}]
    assert (hits["empty"], hits["noted"]) == ([{"n": 2}], [{"row": 1}])
    assert [list(hit.values()) for hit in hits["total"]] == [[{"Buyer::id": 17, "Seller::id": 23, "fee": 5}, 23, 17]]


def test_an_empty_optional_is_not_unavailable_and_an_ambiguous_member_is_refused():
    program = build(CLASSES, "g++ -O2 -fno-ipa-sra -std=c++17")
    hits, _ = trace("show note held=*note", command=[program])
    assert [list(hit.get("unavailable", [])) for hit in hits] == [[], ["held"]]
    for name in "id", "this->id":
        assert "Buyer::id or Seller::id" in refusal(program, f"Broker::total {name}")


@pytest.mark.parametrize("compiler", ["gcc -O2", "musl-gcc -O2"])
def test_a_librarys_thread_local_is_never_that_of_one_that_was_closed(compiler):
    libraries = [build("values/plugins.c", f"{compiler} -shared -fPIC -DSTART={start}") for start in (9000, 50, 7)]
    hits, _ = trace("-x", libraries[1], "step tally", command=[build("values/plugins.c", compiler), *libraries])
    is_made_at_once = "musl" in compiler or ARCH == "arm64"  # whose glibc has room for small blocks in each thread
    assert [hit["fields"]["tally"] for hit in hits] == [50 if is_made_at_once else None, 51, 53, 54]
