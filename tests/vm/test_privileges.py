"""What an ordinary user can do with each grant, as Documentation/privileges.md has it."""
import pytest

from harness import build, json_lines

NOBODY = 65534
SPEC = "price order->quantity if order->quantity + discount > 5"


@pytest.fixture
def tracing_group(guest):
    guest.shell(f"""
        set -e
        mount -o remount,gid={NOBODY},mode=750 /sys/kernel/tracing
        chmod g+w /sys/kernel/tracing/uprobe_events /sys/kernel/tracing/kprobe_events
        install -d -m 2775 -g {NOBODY} /run/lineprobe
        cp {build("orders.c")} /tmp/orders
        cp /proc/sys/kernel/perf_event_paranoid /tmp/paranoid
        echo 2 >/proc/sys/kernel/perf_event_paranoid""")
    yield
    guest.shell("mount -o remount,gid=0,mode=700 /sys/kernel/tracing; rmdir /run/lineprobe; "
                "cat /tmp/paranoid >/proc/sys/kernel/perf_event_paranoid")


def as_nobody(guest, capabilities, arguments, **options):
    return guest.shell(f"setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups --inh-caps {capabilities} "
                       f"--ambient-caps {capabilities} $LINEPROBE {arguments}", **options)


def test_the_tracing_group_traces_its_programs_and_cap_perfmon_the_kernel(guest, tracing_group):
    as_nobody(guest, "-all", "probe -x /tmp/orders -a price")
    as_nobody(guest, "-all", "probe -d price")
    for capabilities in "-all", "+perfmon,+bpf":
        hits = as_nobody(guest, capabilities, f"trace --format json '{SPEC}' -- /tmp/orders").stdout
        assert [hit["fields"] for hit in json_lines(hits)] == [{"quantity": 5}]
    kernel = "trace --format json --kernel 'vfs_write count' -- /bin/echo 1234"
    assert "CAP_PERFMON" in as_nobody(guest, "-all", kernel, debug_files=False, status=1).stderr
    hits = as_nobody(guest, "+perfmon", kernel, debug_files=False).stdout
    assert [hit["fields"] for hit in json_lines(hits)] == [{"count": 5}]
