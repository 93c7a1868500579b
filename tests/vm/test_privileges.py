"""What an ordinary user can do with each grant, as lineprobe-machines(7) has it."""
import pytest

from harness import build, json_lines
from sessions import counts, obedient

pytestmark = pytest.mark.usually_on("6.12")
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
        cp {obedient()} /tmp/obedient
        cp /proc/sys/kernel/perf_event_paranoid /tmp/paranoid
        echo 2 >/proc/sys/kernel/perf_event_paranoid""")
    yield
    guest.shell("mount -o remount,gid=0,mode=700 /sys/kernel/tracing; rmdir /run/lineprobe; "
                "cat /tmp/paranoid >/proc/sys/kernel/perf_event_paranoid")


def as_nobody(guest, capabilities, arguments, before="", **options):
    return guest.shell(f"{before} setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups --inh-caps {capabilities} "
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


@pytest.fixture
def roots_process(guest, tracing_group):
    """The id of a process of root's that ticks all the time."""
    pid = int(guest.shell("/tmp/obedient steady 10000000 >/dev/null 2>&1 & echo $!").stdout)
    yield pid
    guest.shell(f"kill -9 {pid}")


def stacks_of_ticks(guest, capabilities, scope):
    result = as_nobody(guest, capabilities, f"trace -g --format json --for 500ms {scope} 'tick label'",
                       debug_files=False)
    hits = json_lines(result.stdout)
    assert {hit["fields"]["label"] for hit in hits} == {"tock"}
    return {frame["sym"] for hit in hits for frame in hit["stack"]}


def test_every_process_needs_cap_perfmon_and_others_stacks_cap_sys_ptrace(guest, roots_process):
    refused = as_nobody(guest, "+sys_ptrace", "trace -a -x /tmp/obedient tick --for 1s", debug_files=False, status=1)
    assert "CAP_PERFMON" in refused.stderr
    names = stacks_of_ticks(guest, "+perfmon", "-a -x /tmp/obedient")
    sees_mappings = as_nobody(guest, "+perfmon", f"/proc/{roots_process}/maps", "LINEPROBE=cat;", status=None).stdout
    assert "main" in names if sees_mappings else names == {"tick"}
    assert "main" in stacks_of_ticks(guest, "+perfmon,+sys_ptrace", "-a -x /tmp/obedient")


def test_another_users_process_needs_cap_sys_ptrace_alone(guest, roots_process):
    refused = as_nobody(guest, "+perfmon", f"trace -p {roots_process} tick --for 1s", debug_files=False, status=1)
    assert "CAP_SYS_PTRACE" in refused.stderr
    assert "main" in stacks_of_ticks(guest, "+sys_ptrace", f"-p {roots_process}")


def test_rings_shrink_to_the_memory_that_may_be_locked(guest, tracing_group):
    def trace(capabilities, flags, status=0):
        return as_nobody(guest, capabilities, f"trace {flags} tick -- /tmp/obedient tick 3", before="ulimit -l 0;",
                         debug_files=False, status=status).stderr

    assert counts(trace("-all", "-g")) == (3, 0)
    assert "CAP_IPC_LOCK" in trace("-all", "-m 16M", status=1)
    assert counts(trace("+ipc_lock", "-m 16M")) == (3, 0)
