"""Sites keep away from what harms. Other machines are posed by mounting over the files of /proc that describe ours."""
import json
import re

import pytest
from harness import LINEPROBE, build, json_lines, line_of, lineprobe, run, trace, x86_only

SOURCE = "sites/hazards.c"
PADDING, CALL = (f"hazards.c:{line_of(SOURCE, f'/* {marker} */')}" for marker in ("padding", "call"))


@pytest.fixture
def machine(tmp_path):
    def lineprobe_on(release, *argv, flags=""):
        (tmp_path / "release").write_text(f"{release}\n")
        (tmp_path / "cpuinfo").write_text(f"flags\t\t: fpu sse2 {flags}\n")
        script = ('mount --bind "$0/release" /proc/sys/kernel/osrelease && mount --bind "$0/cpuinfo" /proc/cpuinfo &&'
                  'exec "$@"')
        return run("unshare", "-m", "sh", "-c", script, tmp_path, LINEPROBE, *argv, status=None).stdout
    return lineprobe_on


def instructions(program):
    listing = run("objdump", "-d", "--wide", program).stdout
    return {int(address, 16): text for address, text in re.findall(r"(?m)^ +(\w+):\t(.*)$", listing)}


def probed(program, probe):
    """The instructions of all its sites, helpers included."""
    code = instructions(program)
    return [code[int(site["address"], 16)] for site in probe["sites"]]


@x86_only("this hazard is x86's")
def test_a_line_on_a_five_byte_nop_is_probed_beside_it(machine):
    program = build(SOURCE)
    (probe,) = json_lines(machine("6.18.15", "probe", "-x", program, "--format", "json", "-D", f"{PADDING} base"))
    assert probed(program, probe) and not any(text.startswith("0f 1f 44 00 00") for text in probed(program, probe))
    hits, output = trace(f"{PADDING} base", command=[program])
    assert [hit["fields"]["base"] for hit in hits] == [13, 14, 15, 16]
    assert output == run(program).stdout


@x86_only("this hazard is x86's")
def test_lines_counts_that_line_rightly_or_not_at_all(machine):
    def counted(release):
        return json.loads(machine(release, "lines", "--format", "json", "digit_sum", "--", build(SOURCE)))

    line = line_of(SOURCE, "/* padding */")
    assert [row["count"] for row in counted("7.3.0")["lines"] if row["line"] == line] == [4]
    harmed = counted("7.0.13")
    assert [row["count"] for row in harmed["lines"] if row["line"] == line] == [4] or "5-byte nop" in json.dumps(harmed)


@x86_only("this hazard is x86's")
def test_the_nop_itself_is_refused():
    program = build(SOURCE)
    address = next(address for address, text in instructions(program).items()
                   if text.startswith("0f 1f 44 00 00") and "digit_sum" in run("addr2line", "-fe", program,
                                                                               hex(address)).stdout)
    assert "5-byte nop" in lineprobe("probe", "-x", program, "-D", hex(address), status=None).stderr


@pytest.mark.parametrize("release, flags, link, is_on_call", [
    ("6.12.30", "user_shstk", "-Wl,-z,shstk", False), ("7.2.0", "user_shstk", "-Wl,-z,shstk", True),
    ("6.12.30", "", "-Wl,-z,shstk", True), ("6.12.30", "user_shstk", "", True)])
@x86_only("this hazard is x86's")
def test_calls_are_avoided_where_there_may_be_a_shadow_stack(machine, release, flags, link, is_on_call):
    program = build(SOURCE, f"gcc -O2 {link}")
    (probe,) = json_lines(machine(release, "probe", "-x", program, "--format", "json", "-D", CALL, flags=flags))
    assert ["call" in text for text in probed(program, probe)] == [is_on_call]


@pytest.mark.parametrize("release, flags, has_trampoline", [
    ("6.10.14", "", True), ("6.11.0-9-generic", "", False), ("6.12.13", "", False), ("6.12.14", "", True),
    ("6.13.2-arch1", "", False), ("6.13.3", "", True), ("6.8.0", "user_shstk", False), ("6.14", "user_shstk", True)])
@x86_only("this hazard is x86's")
def test_the_return_probe_is_avoided_where_it_kills(machine, release, flags, has_trampoline):
    program = build(SOURCE, "gcc -O2 -Wl,-z,shstk")
    definition = machine(release, "probe", "-x", program, "-D", "leaf%return", flags=flags)
    assert definition[:2] == ("r:" if has_trampoline else "p:")


@x86_only("the program has x86 assembly")
def test_v8_builtins_are_refused():
    assert "runs a copy" in lineprobe("probe", "-x", build(SOURCE), "-D", "Builtins_Add", status=None).stderr


def test_arm64_literal_loads_and_exclusive_sequences_get_no_site():
    program = build("sites/hazards_arm64.c",
                    "aarch64-linux-gnu-gcc -O2 -mpc-relative-literal-loads -mno-outline-atomics")
    listing = run("aarch64-linux-gnu-objdump", "-d", program).stdout
    (literal,) = re.findall(r"(\w+):.*\tldr\td0, \w+ <ratio", listing)
    (between,) = re.findall(r"\tldx?a?xr\t.*\n +(\w+):.*\n.*\tstl?xr", listing)
    assert "literal" in lineprobe("probe", "-x", program, "-D", f"0x{literal}", status=None).stderr
    assert "exclusive" in lineprobe("probe", "-x", program, "-D", f"0x{between}", status=None).stderr
    assert "exclusive" in lineprobe("probe", "-x", program, "-D", "rotated+16", status=None).stderr
    lineprobe("probe", "-x", program, "-D", "rotated+28")
    (probe,) = json_lines(lineprobe("probe", "-x", program, "--format", "json", "-D", "ratio").stdout)
    assert [int(site["address"], 16) for site in probe["sites"]] == [int(literal, 16) + 4]


def test_arm64_functions_that_read_their_return_address_get_no_trampoline():
    program = build("sites/callers.c", "aarch64-linux-gnu-gcc -O2")
    assert lineprobe("probe", "-x", program, "-D", "is_called_from_program%return").stdout.startswith("p:")
    assert lineprobe("probe", "-x", program, "-D", "next_symbol%return").stdout.startswith("r:")
