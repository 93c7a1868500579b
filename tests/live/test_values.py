"""Values of every type and location form, against the numbers that the programs themselves use."""
import functools
import os
import re
from pathlib import Path

import pytest

from harness import (ARCH, ARGS, COMPILERS, KERNEL, STACK, build, json_lines, line_of, lineprobe, major_version,
                     private_copy, record, run, script, trace)

TYPES = "values/types.c"
LOCATIONS = "values/locations.c"
CXX_COMPILERS = ["g++ -std=c++17 -O0", "g++ -std=c++17 -O2", "clang++ -std=c++17 -O0", "clang++ -std=c++17 -O2"]


def at(source, marker):
    return f"{Path(source).name}:{line_of(source, marker)}"


def skip_if_optimised_by_clang_19(compiler, variable):
    if compiler.startswith("clang") and "-O0" not in compiler and major_version("clang") >= 19:
        pytest.skip(f"this clang gives '{variable}' no location")


def fields_by_probe(program, specs):
    """Runs the program once with all the specs. Gives each one's list of fields, and the program's output."""
    hits, output = trace("-x", program, *(f"{name}={spec}" for name, spec in specs.items()), command=[program])
    return {name: [hit["fields"] for hit in hits if hit["event"] == name] for name in specs}, output


def column(hits, name):
    return [hit[name] for hit in hits]


def definitions(program, spec):
    (plan,) = json_lines(lineprobe("probe", "-x", program, "-D", spec, "--format", "json").stdout)
    return [site["definition"] for site in plan["sites"]]


@functools.cache
def types(compiler):
    return fields_by_probe(build(TYPES, compiler), {
        "integers": "integers $params",
        "casts": "integers plain:u32 low=plain:u8 wider=tiny:s64 colour:s32 bits=small:b4@2/16 letter:x8",
        "reals": "reals *single *real *extended *wide",
        "bits": "bits *flags *packed flags->wide flags->negative",
        "members": "visit node->id node->at.y node->label node->tag node->grid[1][0] node->number "
                   "second=node->next->id far=node->next->next->id node->next->tag",
        "whole": "visit *node",
        "globals": at(TYPES, "in visit") + " visits counter origin names[1] names many[999] many &counter",
        "values": "by_value $params",
        "say": "say first second *number",
        "raw": f"say a=+0({ARGS[0]}):string n=+0({ARGS[2]}):s32 c=@counter:s32 k=\\-3:s8 $comm "
               f"third=+0($arg3):u32 bytes=+0({ARGS[1]}):u8[2] text=\\\"hi\"",
        "point": "make_point%return $retval",
        "wide": "make_wide%return $retval a",
        "pick": "pick%return $retval",
        "name": "name_of%return $retval",
        "next": "next_of%return $retval->at.x node->id",
    })


@pytest.mark.parametrize("compiler", [*COMPILERS, "gcc -O2 -gdwarf-2 -no-pie"])
def test_c_types(compiler):
    hits, output = types(compiler)
    yes = None if (compiler, ARCH) == ("clang -O2", "arm64") else True  # it has no location there
    assert hits["integers"] == [{"tiny": -100, "small": 65535, "plain": -7, "huge": 2**64 - 1, "least": -2**63,
                                 "yes": yes, "letter": 65, "colour": "GREEN"}]
    assert hits["casts"] == [{"plain": 2**32 - 7, "low": 249, "wider": -100, "colour": 5, "bits": 15, "letter": 65}]
    assert hits["reals"] == [{"single": 0.1, "real": -1e300, "extended": 3.25, "wide": -5}]
    assert hits["bits"] == [{"flags": {"low": 5, "negative": -3, "wide": 0xabcde, "on": True, "colour": "BLUE"},
                             "packed": {"first": ord("p"), "spans": 0xfedcba987654321, "odd": 513},
                             "wide": 0xabcde, "negative": -3}]
    y = hits["values"][0]["point"]["y"]
    assert y == -12 or (y is None and compiler == "clang -O2")  # which describes it only once it is unpacked
    assert hits["values"] == [{"point": {"x": 11, "y": y}, "wide": {"a": 1, "b": 2, "c": 3}, "after": 9}]

    whole = hits["whole"][0]["node"]
    assert whole.pop("next").startswith(STACK)
    assert whole == {"id": 1, "label": "head", "tag": "ab", "at": {"x": 1, "y": -2}, "number": 0x04030201,
                     "bytes": [1, 2, 3, 4], "grid": [[1, 2, 3], [-4, 5, 6]], "weight": 2.5}

    assert column(hits["globals"], "visits") == [101, 102, 103, 104]
    assert hits["globals"][0] == {"visits": 101, "counter": 41, "origin": {"x": -3, "y": 4}, "names": "one",
                                  "names_2": ["zero", "one"], "many": 999**2, "many_2": [i * i for i in range(256)],
                                  "counter_2": output.split()[-1]}

    assert hits["point"] == [{"retval": {"x": 6, "y": -6}}]
    assert hits["wide"] == [{"retval": {"a": 20, "b": 21, "c": 22}, "a": 20}]
    assert sorted(column(hits["pick"], "retval"), key=str) == [77, "BLUE"]
    assert set(column(hits["name"], "retval")) == {"one", None}
    assert hits["next"] == [{"x": 7, "id": 1}, {"x": None, "id": 0}]

    # A true zero is zero, and whatever is behind a NULL or wild pointer is null.
    nothing = dict.fromkeys(hits["members"][0])
    assert hits["members"] == [
        {"id": 1, "y": -2, "label": "head", "tag": "ab", "grid": -4, "number": 0x04030201, "second": 0, "far": None,
         "tag_2": "abcd"},
        {**nothing, "id": 0, "y": 8, "tag": "abcd", "grid": 0, "number": 0}, nothing, nothing]
    assert hits["whole"][1]["node"]["label"] is None and hits["whole"][1]["node"]["tag"] == "abcd"
    assert hits["whole"][2:] == [{"node": None}] * 2
    assert hits["say"] == [{"first": "", "second": 'tab\t"quoted"', "number": 0},
                           {"first": None, "second": None, "number": None},
                           {"first": "x" * 4096 + "...", "second": "short", "number": 41}]


def test_raw_fetches_are_checked_like_any_other():
    first, second, _ = types("gcc -O2")[0]["raw"]
    assert first == {"a": "", "n": 0, "c": 41, "k": -3, "comm": "types", "third": 0, "bytes": [ord("t"), ord("a")],
                     "text": "hi"}
    assert second == {**first, "a": None, "n": None, "third": None, "bytes": None}


def test_symbols_and_registers_need_no_dwarf():
    program = build(TYPES, "gcc -O2 -g0")
    hits, _ = fields_by_probe(program, {"in": f"make_point x={ARGS[0]}:s32 counter",
                                        "out": "pick%return $retval:s32 $arg1:s32"})
    assert hits["in"] == [{"x": 6, "counter": 41}]
    assert sorted(tuple(hit.values()) for hit in hits["out"]) == [(-2, 1), (77, 0)]
    assert "debug information" in lineprobe("probe", "-x", program, "-D", "make_point x", status=1).stderr


@pytest.mark.parametrize("compiler", [*COMPILERS, "gcc -O2 -gdwarf-4 -gz", "gcc -O2 -gsplit-dwarf"])
def test_location_forms(compiler):
    hits, _ = fields_by_probe(build(LOCATIONS, compiler), {
        "computed": at(LOCATIONS, "all computed") + " $vars",
        "pieces": at(LOCATIONS, "in pieces") + " pair",
        "entry": at(LOCATIONS, "tag is gone") + " depth tag",
        "returns": "descend%return depth tag $retval",
        "consumed": "consume%return count word",
        "start": "consume+0 count word",
        "unheeded": "unheeded%return $retval",
        "aligned": at(LOCATIONS, "realigned") + " slots",
        "outer": at(LOCATIONS, "outer value") + " value",
        "inner": at(LOCATIONS, "inner value") + " value",
        "copies": at(LOCATIONS, "in each copy") + " amount",
    })
    for position, hit in zip([100, -201, 200], hits["computed"], strict=True):
        expected = {"position": position, "next": position + 5, "scaled": position * 3 - 1, "half": int(position / 2),
                    "larger": max(position, 150)}
        if compiler == "clang -O2":  # it describes fewer of them
            expected.update({name: None for name in ("half", "larger") if hit[name] is None})
        assert hit == expected
    assert hits["pieces"] == [{"pair": {"left": 4, "right": 17}}]
    assert hits["entry"] == [{"depth": depth, "tag": 42 - depth} for depth in range(3)]
    assert hits["returns"] == [{"depth": depth, "tag": 42 - depth, "retval": depth} for depth in range(3)]
    assert hits["consumed"] == hits["start"] == [{"count": 3, "word": "abc"}]
    assert hits["unheeded"] == [{"retval": 62 * 77 if "-O0" in compiler else None}]
    assert hits["aligned"] == [{"slots": [70, 71]}]
    assert hits["inner"] == [{"value": 99}] and hits["outer"] == [{"value": 5}]
    assert column(hits["copies"], "amount") == [7, 50, 51]


@pytest.mark.parametrize("compiler", ["gcc -O0", "gcc -O2", "gcc -O2 -gdwarf-4 -gz"])
def test_views_implicit_pointers_and_call_site_values(compiler):
    hits, _ = fields_by_probe(build(LOCATIONS, compiler), {
        "one": at(LOCATIONS, "step is 1") + " step",
        "two": at(LOCATIONS, "step is 2") + " step",
        "three": at(LOCATIONS, "step follows seed") + " step",
        "implicit": at(LOCATIONS, "/* implicit */") + " *pointer",
        "gone": at(LOCATIONS, "pointers are gone") + " pair->left word",
        "clone": at(LOCATIONS, "in the clone") + " unused",
    })
    assert [column(hits[name], "step") for name in ("one", "two", "three")] == [[1, 1], [2, 2], [13, 23]]
    assert hits["implicit"] == [{"pointer": 33}]
    assert hits["gone"] == [{"left": 2, "word": "near"}, {"left": 11, "word": "far"}]
    assert column(hits["clone"], "unused") == [61, 62]


@pytest.mark.parametrize("compiler", [*COMPILERS, "clang -O2 -gdwarf-4"])
def test_arithmetic_on_ints_is_done_in_32_bits(compiler):
    source = "values/ints.c"
    hits, _ = fields_by_probe(build(source, compiler), {
        "all": at(source, "all computed") + " quarter rest half kilobytes mixed wide spare scaled"})
    assert hits["all"] == [
        {"quarter": -1, "rest": -1, "half": -4, "kilobytes": 2929687, "mixed": 4000000000 * 31 % 2**32 >> 4, "wide": -3,
         "spare": -1, "scaled": 35},
        {"quarter": 2, "rest": 0, "half": 4, "kilobytes": 2, "mixed": 3, "wide": 4, "spare": -48, "scaled": -45}]


@pytest.mark.parametrize("compiler", ["gcc -O2 -gsplit-dwarf", "clang -O2 -gsplit-dwarf", "clang -O2 -gdwarf-3"])
def test_dialects_of_dwarf(compiler):
    source = "values/dialects.c"
    hits, _ = fields_by_probe(build(source, compiler), {"all": at(source, "step is 6") + " own mode $vars"})
    assert hits["all"] == [{"own": 77, "mode": 42, "step": None if "dwarf-3" in compiler else 6}]


def test_values_are_computed_from_what_a_spill_slot_holds():
    source = "values/spills.c"
    hits, _ = fields_by_probe(build(source, "clang -O2"), {"all": at(source, "/* spilled */") + " $vars"})
    assert hits["all"] == [{"first": 100, "second": 201, "parts": {"low": 201, "less": 198}, "next": 108, "odd": 1,
                            "triple": 603}]


@pytest.mark.parametrize("compiler", [*COMPILERS, "clang -O3"])
def test_unusual_ways_of_passing_and_arrays_of_any_length(compiler):
    skip_if_optimised_by_clang_19(compiler, "table")
    source = "values/passing.c"
    hits, _ = fields_by_probe(build(source, compiler), {
        "lanes": "doubled+0 $params", "doubled": "doubled%return $retval", "spilled": "spilled+0 odd aligned last",
        "counted": "counted%return $retval", "squares": at(source, "filled") + " table"})
    assert hits["lanes"] == [{"lanes": None, "after": None if "-O0" in compiler else 3}]
    assert hits["doubled"] == [{"retval": None}]
    assert hits["spilled"] == [{"odd": 7, "aligned": {"real": 2.5, "tag": 8}, "last": -9}]
    assert hits["counted"] == [{"retval": None if compiler == "clang -O3" else {"a": 1, "b": 2, "c": 3}}]
    if ARCH == "arm64" and compiler in ("clang -O2", "clang -O3"):  # the length's register is used again by then
        assert [table[:2] for table in column(hits["squares"], "table")] == ["0x", "0x"]
        return
    assert column(hits["squares"], "table") == [[i * i for i in range(count)] for count in (4, 70)]


@pytest.mark.parametrize("compiler", [CXX_COMPILERS[1], CXX_COMPILERS[2], "clang++ -std=c++17 -O2 -stdlib=libc++"])
def test_cxx_containers_and_virtual_bases(compiler):
    hits, _ = fields_by_probe(build("values/containers.cc", compiler), {
        "items": "inspect store.few[1] past=store.few[3] store.few.size() store.none.empty store.fixed[2] "
                 "store.names[1] store.names[0].length",
        "whole": "inspect *store.few *store.none *store.many *store.fixed",
        "names": "inspect *store.names",
        "indexed": "inspect store.few[i] store.fixed[i]",
        "pointers": "inspect store.owned->y *store.shared store.unset->x store.unset.get",
        "if": 'inspect i if store.few.size() > i && store.names[0] == "ada"',
        "bases": "inherit both both.hidden right->shared",
    })
    assert hits["items"] == [{"few": 2, "past": None, "size": 3, "empty": True, "fixed": 6, "names": "b" * 30,
                              "length": 3}] * 2
    assert hits["whole"] == [{"few": [1, 2, 3], "none": [], "many": [9] * 100, "fixed": [4, 5, 6]}] * 2
    assert hits["names"] == [{"names": ["ada", "b" * 30]}] * 2
    assert hits["indexed"] == [{"few": 3, "fixed": 6}, {"few": None, "fixed": None}]
    assert hits["pointers"] == [{"y": 8, "shared": {"x": 9, "y": 10}, "x": None, "get": "0x0"}] * 2
    assert hits["if"] == [{"i": 2}]
    assert hits["bases"] == [{"both": {"shared": 7, "hidden": 2, "own": 3}, "hidden": 2, "shared": shared}
                             for shared in (7, 8)]


@pytest.mark.parametrize("compiler", [*CXX_COMPILERS, "clang++ -std=c++17 -O0 -stdlib=libc++"])
def test_cxx(compiler):
    hits, _ = fields_by_probe(build("values/classes.cc", compiler), {
        "add": "shop::Cart::add price other.count id own=count state owner made limit *this",
        "greet": "greet name part copy",
        "label": "label%return $retval number",
    })
    assert hits["add"] == [{"price": 25, "count": 9, "id": 3, "own": 4, "state": "paid", "owner": "ada", "made": 2,
                            "limit": 12, "this": {"id": 3, "count": 4, "state": "paid", "owner": "ada"}}]
    assert hits["greet"] == [{"name": "short", "part": "cde", "copy": "y" * 40},
                             {"name": "a\0b", "part": "", "copy": "z" * 512 + "..."}]
    assert hits["label"] == [{"retval": "no. 7", "number": 7}]


def test_a_condition_does_not_judge_a_string_by_its_start():
    hits, _ = fields_by_probe(build("values/classes.cc", CXX_COMPILERS[1]), {
        "start": 'greet part if copy ~ "z*"', "end": 'greet part if !(copy ~ "*z")'})
    assert hits["start"] == [{"part": ""}] and hits["end"] == [{"part": "cde"}]


def test_rust():
    source = "values/strings.rs"
    hits, _ = fields_by_probe(build(source, "rustc"), {
        "open": at(source, "in open") + " memo owner account last=account.range.1 codes[1] past=codes[2]",
        "done": "strings::open%return $retval memo",
    })
    account = {"name": "cash", "range": {"__0": -1, "__1": 2}}
    assert hits["open"] == [{"memo": "rent", "owner": "grace", "account": {**account, "limit": limit}, "last": 2,
                             "codes": 20, "past": None} for limit in ({"Some": {"__0": 5}}, {"None": {}})]
    assert hits["done"] == [{"retval": 15, "memo": "rent"}] * 2


def test_rust_containers_and_variants():
    source = "values/containers.rs"
    hits, _ = fields_by_probe(build(source, "rustc"), {
        "in": at(source, "in inspect") + " *numbers first=numbers[0] numbers.len() *words *one two.x b=best.Some.0.x",
        "out": "containers::inspect%return $retval"})
    assert hits["in"] == [{"numbers": [-1, 2, 3], "first": -1, "len": 3, "words": ["a"], "one": {"x": 1}, "x": 2,
                           "b": best} for best in (3, None)]
    assert column(hits["out"], "retval") == ["4 1 2 true", "4 1 2 false"]


def test_optimised_rust_parameters_are_read_once_they_are_stored():
    hits, _ = fields_by_probe(build("values/late_store.rs", "rustc -O"), {"post": "late_store::post memo pair"})
    assert hits["post"] == [{"memo": "re"[:i + 1], "pair": {"__0": i, "__1": 77}} for i in range(2)]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_parameters_at_the_entry_are_those_that_were_passed(compiler):
    skip_if_optimised_by_clang_19(compiler, "pair")
    hits, _ = fields_by_probe(build("values/arrivals.c", compiler), {
        "moved": "moved $params", "brief": "brief pair large.words[2]"})
    assert hits["moved"] == [{"wide": 5}] or (compiler, hits["moved"]) == ("clang -O2", [{"wide": None}])
    assert hits["brief"] == [{"pair": {"left": 1, "right": -1}, "words": 3}]


def test_lto_keeps_inner_blocks_in_scope():
    source = "values/arrivals.c"
    hits, _ = fields_by_probe(build(source, "gcc -O2 -flto"), {"inner": at(source, "in two blocks") + " i square"})
    assert hits["inner"] == [{"i": i, "square": i * i} for i in range(3)]


def test_go():
    program = build("values/strings.go", "go")
    hits, _ = fields_by_probe(program, {"split": "main.split word sizes[2] total", "parts": "main.split%return $retval",
                                        "dive": "main.dive%return depth $retval"})
    assert hits["split"] == [{"word": "gopher", "sizes": 6, "total": 8}]
    assert hits["parts"] == [{"retval": {"r0": "go", "r1": 11}}]
    assert hits["dive"] == [{"depth": depth, "retval": sum(range(depth + 1))} for depth in range(21)]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_mark_arguments(compiler):
    hits, _ = fields_by_probe(build("values/marks.c", compiler), {"sale": "%shop:sale arg1 arg2 $arg3 arg4:string"})
    # gcc for arm64 names the global by a label that is in no table.
    levels = [None, None] if (ARCH, compiler) == ("arm64", "gcc -O2") else [-4, -5]
    assert hits["sale"] == [{"arg1": -1, "arg2": -9, "arg3": levels[0], "arg4": "first"},
                            {"arg1": 2, "arg2": -9, "arg3": levels[1], "arg4": "second"}]


def test_a_library_variable_is_read_from_the_programs_copy():
    library = build("values/exported.c", "gcc -O2 -shared -fPIC -DLIBRARY")
    program = build("values/exported.c", f"gcc -O2 {library}")
    hits, _ = trace("-x", library, "get_verbosity verbosity", command=[program])
    assert [hit["fields"] for hit in hits] == [{"verbosity": 6}]


def test_a_null_says_why_in_text(tmp_path):
    program = build(TYPES)
    record(tmp_path / "capture", "visit node->id", command=[program])
    reason = "NULL or unreadable pointer" + (">" if KERNEL >= (6, 0) else ", or on a page that was not in memory")
    assert lineprobe("script", "-i", tmp_path / "capture").stdout.count(f"id=<{reason}") == 2


def test_only_true_values_get_plain_fields():
    (definition,) = definitions(build(LOCATIONS), at(LOCATIONS, "all computed") + " position next")
    assert re.search(r" position=%\w+:s64", definition) and " next=" not in definition
    (definition,) = definitions(build(TYPES), "bits flags->low packed->odd")
    assert f" low=+0({ARGS[0]}):b3@0/8 odd=+9({ARGS[1]}):u16 " in definition


def test_copies_share_an_event_and_select_their_recipe():
    lines = definitions(build(LOCATIONS), at(LOCATIONS, "in each copy") + " amount")
    assert len({line.split()[0] for line in lines}) == 1
    assert [line.split()[-1] for line in lines] == [f"site__raw=\\{site}:u32" for site in range(3)]


def test_a_dead_variable_lists_the_lines_where_it_is_live():
    program = build(LOCATIONS)
    error = lineprobe("probe", "-x", program, "-D", at(LOCATIONS, "early is dead") + " early", status=1).stderr
    live = line_of(LOCATIONS, "early is live")
    assert "optimised out" in error and f"brief:{live - line_of(LOCATIONS, 'long brief(')} (line {live} of" in error


@pytest.mark.parametrize("spec, status, message", [
    ("visit nod", 1, "did you mean 'node'?"),
    ("visit node->lable", 1, "did you mean 'label'?"),
    ("visit node->id()", 1, "cannot call id()"),
    ("visit node->id->x", 1, "has no members"),
    ("visit node->tag[4]", 1, "only 4 elements"),
    ("visit *node->id", 1, "not a pointer"),
    ("bits &flags->low", 1, "bitfield"),
    ("visit %rdi" if ARCH == "amd64" else "visit %w0", 1, f"the kernel calls it {ARGS[0]}"),
    ("visit $retval", 2, "%return"),
    ("visit%return $retval", 1, "returns nothing"),
    ("visit node" + "->next" * 9 + "->id", 1, "only BPF"),
])
def test_mistakes_are_explained(spec, status, message):
    assert message in lineprobe("probe", "-x", build(TYPES), "-D", spec, status=status).stderr


def test_the_kernels_limits_hold_for_large_requests():
    program = build(TYPES)
    long_name = "n" * 40
    count = 100 if KERNEL >= (6, 0) else 40  # where a page may be absent, each read takes a second field
    spec = f"visit many *node {long_name}1=node->id {long_name}2=node->at.x common_pid=counter " + " ".join(
        f"m{i}=many[{i}]" for i in range(count))
    hits, _ = trace(spec, command=[program])
    fields = hits[0]["fields"]
    assert [fields[f"m{i}"] for i in range(count)] == [i * i for i in range(count)]
    assert (fields[long_name + "1"], fields[long_name + "2"], fields["common_pid"]) == (1, 1, 41)
    assert fields["many"] == [i * i for i in range(len(fields["many"]))] and fields["node"]["id"] == 1


def test_python_equals_gdb_hit_for_hit_thorough(tmp_path):
    python = private_copy("python3d", tmp_path)
    command = [python, "-I", "-S", "-c", "x = list(range(300))\nwhile x: x.pop()"]
    record(tmp_path / "capture", "list_resize:12 newsize self->allocated", command=command)
    hits = script(tmp_path / "capture")
    dprintf = f'dprintf {hits[0]["srcline"]},"hit %ld %ld\\n", newsize, self->allocated'
    output = run("gdb", "-nx", "-batch", "-iex", "set auto-load off", "-ex", dprintf, "-ex", "run", "--args", *command)
    expected = [line for line in output.stdout.splitlines() if line.startswith("hit ")]
    assert len(expected) > 30
    assert ["hit {newsize} {allocated}".format(**hit["fields"]) for hit in hits] == expected


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two processors")
@pytest.mark.parametrize("condition, expected", [("", [(1, 1), (None, 3), (4, 4)]),
                                                 (" if ticket != 1", [(4, 4)])])
def test_no_entry_value_is_stale_while_another_processor_loses_hits(condition, expected):
    """Only perf has a ring for each processor."""
    result = lineprobe("trace", "--no-bpf", "-m", "16", "--format", "json",
                       "fill", "out=travel%return ticket $retval" + condition,
                       "--", build("values/outrun.c", "gcc -O0"), *sorted(os.sched_getaffinity(0))[:2])
    assert [tuple(hit["fields"].values()) for hit in json_lines(result.stdout) if hit["event"] == "out"] == expected
