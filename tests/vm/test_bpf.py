"""Conditions, BPF fetches and line counts on Debian's kernels, whose verifiers and kprobes differ."""
import json

import pytest
from harness import build, json_lines

BLOCKS = "for size in 11 12 13 14; do dd if=/dev/zero of=/dev/null bs=$size count=$size status=none; done"


@pytest.mark.parametrize("way, condition", [
    ("filter", "count == 12 || count == 14"),
    ("bpf", 'count % 2 == 0 && count < 15 && file->f_path.dentry->d_iname ~ "z?r[a-z]"'),
])
def test_a_condition_on_a_kprobe(guest, way, condition):
    condition = condition.replace("d_iname", guest.kernel.dentry_name)
    hits = guest.trace("--conditions", way, "--kernel", f"vfs_read count if {condition}", command=["sh", "-c", BLOCKS],
                       debug_files=False)
    assert [hit["fields"]["count"] for hit in hits] == [12] * 12 + [14] * 14


def test_kprobes_fetch_and_count_only_for_the_session(guest):
    """A stranger reads too, when the command asks: QEMU mishandles code that is patched while another CPU runs it."""
    guest.lineprobe("trace", "--conditions", "bpf", "--kernel", "vfs_read if count", "--", "true")  # or it is skipped
    name = f"file->f_path.dentry->{guest.kernel.dentry_name}"
    command = f"sh -c 'echo >/tmp/ask; cat /tmp/done; {BLOCKS}'"
    result = guest.shell(f"""
        mkfifo /tmp/ask /tmp/done
        for turn in 1 2; do read asked </tmp/ask; dd if=/dev/zero of=/tmp/x bs=13 count=5; : >/tmp/done; done &
        $LINEPROBE trace --format json --kernel \
            'vfs_read:4 count letter={name}[count-11] if count > 10 && count < 15' -- {command}
        $LINEPROBE lines --format json --kernel read_zero -- {command}
        rm /tmp/ask /tmp/done /tmp/x""")
    *hits, counted = json_lines(result.stdout)
    assert [hit["fields"] for hit in hits] == [
        {"count": size, "letter": ord(letter)} for size, letter in zip(range(11, 15), "zero") for _ in range(size)]
    counts = [it["count"] for it in counted["lines"] if it["file"].endswith("mem.c")]
    assert counts[:3] == [len(hits)] * 3 and counts[-1] == len(hits) and 0 in counts


def test_uprobes_fetch_match_and_count(guest):
    program = build("computed_loads.c", "gcc -O2 -D_GNU_SOURCE")
    hits = guest.trace('visit name=names[i] visits if names[i] ~ "s*n" || table[i] / 4 == -3', command=[program])
    # Where no program may sleep, the last name cannot be read in a process until that has printed it.
    unread = {"5.10": [(0, 7), (2, 7)]}.get(guest.kernel.series, [])
    assert [hit["fields"] for hit in hits] == [
        {"name": name, "visits": earlier + i} for turn, earlier in enumerate((0, 0, 8))
        for i, name in ((5, "five"), (7, "seven")) if (turn, i) not in unread]
    result = guest.lineprobe("lines", "--format", "json", "visit", "--", program)
    assert {it["count"] for it in json.loads(result.stdout)["lines"]} == {24}


def test_pages_that_are_not_in_memory(guest):
    """Where no program may sleep, tracefs brings in those that it can name."""
    program = build("cold_pages.c", "gcc -O0 -D_GNU_SOURCE")
    output = guest.shell(f"""ulimit -l 64
        $LINEPROBE trace --format json --conditions bpf \
            'look a=global.number b=*number text c=table[i] if word ~ "w*d"' -- {program} 2>&1""").stdout.splitlines()
    (hit,) = [json.loads(line) for line in output if line.startswith("{")]
    can_sleep = guest.kernel.series != "5.10"
    assert hit["fields"] == {"a": 41, "b": 42, "text": "text", "c": 44 if can_sleep else None}
    assert can_sleep or "Linux 6.0" in hit["unavailable"]["c"]
    assert "65536" in output  # the command's limit on locked memory
