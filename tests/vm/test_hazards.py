"""Faults of some kernels that would give a wrong value or stall the target."""
import re

import pytest
from harness import ARCH, build, json_lines

pytestmark = pytest.mark.any_kernel


def test_tracefs_reads_a_global_at_its_place_or_refuses(guest):
    """Many kernels add the offset of @+OFFSET twice."""
    program = build("cold_pages.c", "gcc -O0 -D_GNU_SOURCE")
    (hit,) = guest.trace("--no-bpf", "look global.number", command=[program])
    assert hit["fields"] == {"number": 41}
    result = guest.lineprobe("trace", "--no-bpf", "--format", "json", "look%return global.number", "--", program,
                             status=None)
    assert "offset twice" in result.stderr or [hit["fields"] for hit in json_lines(result.stdout)] == [{"number": 41}]


@pytest.mark.skipif(ARCH != "amd64", reason="only x86-64 runs 32-bit programs")
def test_a_32_bit_program_without_random_addresses_is_traced_or_refused(guest):
    program = build("shipped/crates.c", "gcc -O2 -m32 -nostdlib -static -fno-stack-protector")
    trace = f"$LINEPROBE trace 'lift%return floors' -- {program}"
    result = guest.shell(trace, status=None)
    assert "1 hit kept" in result.stderr or "address randomisation" in result.stderr
    setting = "/proc/sys/kernel/randomize_va_space"
    assert "1 hit kept" in guest.shell(f"echo 2 >{setting}; {trace}; echo 0 >{setting}").stderr

    late = f"$LINEPROBE trace -x {program} 'lift%return floors' -- setarch -R {program}"
    result = guest.shell(f"echo 2 >{setting}; {late}; echo 0 >{setting}", timeout=120)
    assert "address randomisation" in result.stderr or "1 hit kept" in result.stderr


@pytest.mark.skipif(ARCH != "amd64", reason="only x86-64 runs 32-bit programs")
def test_a_32_bit_program_is_not_probed_where_nothing_would_free_it(guest):
    program = build("shipped/crates.c", "gcc -O2 -m32 -nostdlib -static -fno-stack-protector")
    may_spin = tuple(map(int, re.findall(r"\d+", guest.kernel.release)[:2])) < (7, 1)
    definition = guest.lineprobe("probe", "-x", program, "-D", "theirs/lift=lift").stdout.strip()
    events, setting = "/sys/kernel/tracing/uprobe_events", "/proc/sys/kernel/randomize_va_space"

    def said(arguments):
        return guest.shell(f"""echo 2 >{setting}; echo '{definition}' >>{events}; $LINEPROBE {arguments}
                               echo -:theirs/lift >>{events}; echo 0 >{setting}""", timeout=120).stderr

    for probe in f"-x {program} lift", "-e theirs:lift":
        assert ("in every process" if may_spin else "1 hit kept") in said(f"trace -a {probe} -- setarch -R {program}")
    assert ("with a lasting probe" in said(f"probe -n -x {program} -a lift")) == may_spin
    late = said(f"trace -e theirs:lift -- setarch -R {program}")
    assert "address randomisation" in late or "1 hit kept" in late


def test_an_empty_string_is_not_taken_for_a_failed_read(guest):
    (hit,) = guest.trace("look end=&text[4]:string", command=[build("cold_pages.c", "gcc -O0 -D_GNU_SOURCE")])
    assert hit["fields"] == {"end": ""}
