"""Sessions on Debian's kernels: every process at once, kprobes after SIGKILL, and children that lose uprobes."""
from harness import json_lines
from sessions import counts, obedient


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


def test_after_sigkill_the_kprobes_go_and_perf_reads_the_capture(guest):
    result = guest.shell("""
        mkfifo /tmp/done
        $LINEPROBE record -o /tmp/capture --kernel 'vfs_write count=%dx:u64' -- \\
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
