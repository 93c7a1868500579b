"""Sessions on Debian's kernels: every process at once, kprobes after SIGKILL, and children that lose uprobes."""
import json
import re

import pytest
from harness import ARCH, ARGS, build, json_lines
from sessions import counts, obedient

pytestmark = pytest.mark.usually_on("6.12")


def test_all_processes_old_and_new_are_traced(guest):
    result = guest.shell(f"""
        mkfifo /tmp/requests /tmp/answers
        {obedient()} </tmp/requests >/tmp/answers &
        exec 3>/tmp/requests 4</tmp/answers
        echo tick 9 >&3; read answer <&4
        $LINEPROBE record -a -o /tmp/capture -x {obedient()} 'tick n' -- \\
            sh -c 'echo old 2 >&3; read answer <&4; {obedient()} fork 3 >/dev/null'
        rm /tmp/requests /tmp/answers
        $LINEPROBE script -i /tmp/capture --format json""")
    hits = json_lines(result.stdout)
    assert [hit["fields"]["n"] for hit in hits] == [0, 1, 0, 1, 2] and counts(result.stderr) == (5, 0)
    assert {(hit["comm"], hit["dso"]) for hit in hits} == {("obedient", str(obedient()))}


def test_a_child_keeps_its_probes_when_its_threads_end(guest):
    assert counts(guest.lineprobe("trace", "tick", "--", obedient(), "spawn", 20).stderr) == (40, 0)


def test_a_program_that_is_copied_over_a_probed_one_runs_unharmed(guest):
    result = guest.shell(f"""
        cp {obedient()} /tmp/app
        $LINEPROBE trace -o /dev/null -x /tmp/app 'tick*' nap main -- \\
            sh -ec '/tmp/app nap 3; cp {build("obedient.c", "gcc -O0 -pthread")} /tmp/app; /tmp/app tick 7'
        rm /tmp/app""")
    assert result.stdout.split() == ["3", "7"] and "the count ends where /tmp/app was opened" in result.stderr


def test_the_budget_lifts_kprobes_and_the_uprobes_of_children(guest):
    """The second job would take hours with its probes in."""
    for words in (["--kernel", "vfs_read count", "--", "dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=300000"],
                  ["tick n", "--", obedient(), "fork", 100_000_000]):
        answer = json.loads(guest.lineprobe("hist", "--format", "json", "--budget", "5", *words).stdout)
        assert answer["count"] > 0 and answer["observed"] < 1


def test_after_sigkill_the_kprobes_go_and_perf_reads_the_capture(guest):
    result = guest.shell(f"""
        mkfifo /tmp/done
        $LINEPROBE record -o /tmp/capture --kernel 'vfs_write count={ARGS[2]}:u64' -- \\
            sh -c 'printf 1234567 >/dev/null; sleep 1; kill -9 $PPID; : >/tmp/done' &
        cat /tmp/done; rm /tmp/done
        while grep -q :lp /sys/kernel/tracing/kprobe_events; do sleep 0.1; done
        perf script -i /tmp/capture -F ip,sym,trace""", debug_files=False, timeout=60)
    assert "count=7" in result.stdout and "vfs_write" in result.stdout


def test_a_session_file_probes_the_kernel_and_a_module_in_all_processes(guest, tmp_path):
    (tmp_path / "kernel.probes").write_text("""
        target kernel
        probe begin=vfs_read count if count == 4321
        probe end=vfs_read%return $retval if $retval == 4321
        target module loop
        probe control=loop_control_ioctl cmd
        span read begin end
        all
        run sh -c 'dd if=/dev/zero of=/dev/null bs=4321 count=3; losetup -f'
        expect read.count == 3
        expect begin.count.sum == 3 * 4321
        expect control.cmd == 0x4C82
        """)
    result = guest.shell(f"modprobe loop; $LINEPROBE run {tmp_path}/kernel.probes")
    assert "3 of 3 expectations hold" in result.stdout


def test_probes_on_one_instruction_fire_in_the_order_of_their_specs(guest):
    hits = guest.trace("first=tick", "second=tick if n * n < 9", "third=tick", command=[obedient(), "tick", 1])
    assert [hit["event"] for hit in hits] == ["first", "second", "third"]


FLOCK = {"amd64": "__x64_sys_flock", "arm64": "__arm64_sys_flock"}[ARCH]
WAITERS = 14  # the kernel follows 10 by default

# Each waiter sleeps in flock() until the first holder lets go.
CROWD = f"""sh -c '
    exec 9>/tmp/lock; flock 9
    for n in $(seq {WAITERS}); do flock /tmp/lock true 9>&- & done
    until [ $(grep -sl -e flock -e locks_lock /proc/[0-9]*/stack | wc -l) = {WAITERS} ]; do sleep 0.2; done
    exec 9>&-; wait'"""


def test_many_pending_kernel_returns_are_kept_or_else_counted_as_lost(guest):
    def record(arguments):
        return guest.shell(f"$LINEPROBE record -o /tmp/capture {arguments} -- {CROWD}", debug_files=False).stderr

    guest.lineprobe("probe", f"locked={FLOCK}%return", debug_files=False)
    guest.shell("rm -f /tmp/capture /tmp/capture.old")  # lineprobe locks a file that it replaces, and -a counts that
    said = record("-a -e probe:locked")
    kept, lost = counts(said)
    assert kept + lost == WAITERS + 1 and lost > 0 and f"the kernel skipped {lost} of the lost" in said
    assert json_lines(guest.lineprobe("report", "-i", "/tmp/capture", "--stats", "--format", "json",
                                      debug_files=False).stdout)[0]["lost"] == lost
    said = record("-e probe:locked")
    kept, bound = map(int, re.search(r"(\d+) hits kept, up to (\d+) lost", said).groups())
    assert kept + bound == WAITERS + 1 and f"the kernel skipped {bound} of the lost" in said

    # The skips of another group's event with this name are not the session's.
    said = record(f"--kernel locked={FLOCK}%return")
    assert counts(said) == (WAITERS + 1, 0) and "skipped" not in said
    guest.lineprobe("probe", "-d", "locked", debug_files=False)
