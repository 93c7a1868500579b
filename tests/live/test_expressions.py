"""The grammar of arguments and conditions, and messages. The program prints what its compiler makes of each form."""
import json

import pytest

from harness import build, json_lines, lineprobe, record, run, script, trace

FORMS = "context/forms.c"


def fields(*argv, compiler="gcc -O0 -g3"):
    return [hit["fields"] for hit in trace(*argv, command=[build(FORMS, compiler)])[0]]


@pytest.mark.parametrize("compiler", ["gcc -O0 -g3", "gcc -O2 -fno-ipa-sra -g3 -gdwarf-4", "clang -O0 -fdebug-macro"])
def test_values_are_those_that_the_compiler_computes(compiler):
    printed = [line.split("\t") for line in run(build(FORMS, compiler)).stdout.splitlines()]
    spec = "look " + " ".join(f"v{i}=({text})" for i, (text, _) in enumerate(printed))
    [got] = fields(spec, compiler=compiler)
    assert {text: got[f"v{i}"] for i, (text, _) in enumerate(printed)} == {
        text: pytest.approx(float(value), rel=1e-7) for text, value in printed}


@pytest.mark.parametrize("flag, expected", [("-fsigned-char", -56), ("-funsigned-char", 200)])
def test_a_cast_to_char_has_the_sign_of_the_build(flag, expected):
    assert fields("look a=((char)200 + 0)", compiler=f"gcc -O0 -g3 {flag}") == [{"a": expected}]


@pytest.mark.parametrize("flags", [[], ["--no-bpf"]], ids=str)
def test_ranges_choices_and_macros_of_the_line(flags):
    assert fields(*flags, 'look a=s->text[0..5] b=s->marks[1..n/-100] c=s->bytes[0..3]:string d=s->marks[2..-n] '
                  'e=(n < 0 ? "low" : "high") STAGE len(s->marks) if ((struct job *)job)->cost > LIMIT') == [
        {"a": "shelf", "b": [-8, 15], "c": "GET", "d": None, "e": "low", "STAGE": "early", "len": 4}]


def test_the_length_of_a_c_string():
    assert fields("look a=len(s->text) b=len(((struct job *)job)->owner) if len(s->text) > 6") == [{"a": 7, "b": 4}]


@pytest.mark.parametrize("compiler", ["gcc -O0 -g3", "gcc -O0 -no-pie", "gcc -O0 -static"])
def test_errno(compiler):
    assert fields("attempt%return errno", compiler=compiler) == [{"errno": 9}, {"errno": 2}]


def test_a_cast_in_a_library_finds_the_program_s_type():
    assert fields("open start=((struct job *)file)->cost if file == \"/nonexistent/file\"") == [
        {"start": int.from_bytes(b"/nonexis", "little")}]


def test_errno_beside_a_macro():
    assert fields("attempt%return which if errno == ENOENT") == [{"which": 1}]


def test_a_message_live_and_from_a_capture(tmp_path):
    spec = 'look mode:x "{((struct job *)job)->owner} owes {{{n * -1}}}, \\"{s->marks[1]:x16}\\"" if n'
    text, program = 'ines owes {300}, "0xfff8"', build(FORMS, "gcc -O0 -g3")
    assert lineprobe("trace", spec, "--", program).stdout.splitlines()[-1].endswith(f" {text} mode=0x4001")
    record(tmp_path / "capture", spec, command=[program])
    assert [(hit["message"], hit["fields"]["owner"]) for hit in script(tmp_path / "capture")] == [(text, "ines")]


@pytest.mark.parametrize("spec, words", [
    ("look ((struct jab *)job)->id", "there is no type 'jab'"),
    ("look (struct job)job", "*(struct job *)POINTER"),
    ("look len(n)", "has no length"),
    ("look if MISSING(n)", "-g3"),
    ('look "{n"', "never closed"),
    ("look $duration", "only at a return"),
    ("look $goid", "only in Go"),
    ("look if $within(mian)", "main"),
])
def test_mistakes_are_named(spec, words):
    assert words in lineprobe("trace", spec, "--", build(FORMS, "gcc -O0 -g3"), status=None).stderr


def test_a_type_is_laid_out_as_gdb_has_it():
    program = build(FORMS, "gcc -O0 -g3")
    [shown] = json_lines(lineprobe("probe", "-x", program, "--type", "struct sample", "--format", "json").stdout)
    for member in shown["members"]:
        place = f"((struct sample *)0)->{member['name']}"
        said = run("gdb", "-batch", "-ex", f'printf "[%d, %d]", &{place}, sizeof({place})', program).stdout
        assert [member["offset"], member["size"]] == json.loads(said)
    assert [member["name"] for member in shown["members"]] == ["real", "marks", "bytes", "text"]
    assert "char owner[8];" in lineprobe("probe", "-x", program, "--type", "job").stdout
