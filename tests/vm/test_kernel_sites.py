"""What vmlinux says about where a kprobe may go is what the running kernel says."""
import re

import pytest
from harness import json_lines, lineprobe

EVENTS = "/sys/kernel/tracing/kprobe_events"


def dry_run(guest, specs):
    arguments = [word for spec in specs for word in ("-D", spec)]
    result = lineprobe("probe", "-k", guest.kernel.vmlinux, "--format", "json", *arguments, status=None)
    return json_lines(result.stdout)


def accepted_by_kernel(guest, places):
    script = "".join(f"echo 'p:sites/test {place}' 2>/dev/null >> {EVENTS} && echo {place}\n" for place in places)
    return guest.shell(f"{script}echo '-:sites/test' 2>/dev/null >> {EVENTS}; true").stdout.split()


@pytest.mark.parametrize("function, reason", [
    ("start_kernel", "init text"), ("notify_die", "blacklist"), ("ring_buffer_lock_reserve", "notrace")])
def test_refused_functions(guest, function, reason):
    (probe,) = dry_run(guest, [function])
    assert reason in probe["error"]
    assert accepted_by_kernel(guest, [function]) == []


def test_each_instruction_of_a_function_with_a_jump_label(guest):
    places = [f"netif_receive_skb+{offset}" for offset in range(1, 60)]
    probes = dict(zip(places, dry_run(guest, places)))
    starts = [place for place in places if not re.search("inside an instruction", probes[place].get("error", ""))]
    assert any("jump label" in probes[place].get("error", "") for place in starts)
    assert accepted_by_kernel(guest, starts) == [place for place in starts if "sites" in probes[place]]
