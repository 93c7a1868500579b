"""Probes in the kernel and its modules, with and without their debug files."""
import re

import pytest

from harness import ANCHOR, ARCH, build, json_lines
from kernels import SERIES, Kernel

pytestmark = pytest.mark.usually_on("6.1")
BLOCK = 3001
DD = ["dd", "if=/dev/zero", "of=/dev/null", f"bs={BLOCK}", "count=3"]
WRITE_RAM_DISK = ["dd", "if=/dev/zero", "of=/dev/ram0", "bs=2048", "count=2", "oflag=direct"]
O_LARGEFILE = {"amd64": 0o100000, "arm64": 0o400000}[ARCH]
BLACKLISTED = {"amd64": "exc_int3", "arm64": "el0_svc"}[ARCH]
RAM0 = 1 << 20  # major 1, minor 0


def fields(hits, event):
    return [hit["fields"] for hit in hits if hit["event"] == event]


@pytest.fixture
def ram_disk(guest):
    guest.run("modprobe", "brd", "rd_nr=3")
    yield
    guest.run("rmmod", "brd")


def test_a_line_shows_the_block_size(guest):
    hits = guest.trace("--kernel", "vfs_read:4 count file->f_flags", command=DD)
    assert [hit["fields"] for hit in hits if hit["fields"]["count"] == BLOCK] == \
        [{"count": BLOCK, "f_flags": O_LARGEFILE}] * 3
    assert {(hit["sym"], hit["srcline"].split(":")[0]) for hit in hits} == {("vfs_read", "read_write.c")}


def test_globals_statics_returns_and_shared_names(guest):
    facts = guest.shell("cd /proc/sys; cat kernel/overflowuid fs/pipe-max-size; grep -c ' m_show$' /proc/kallsyms; "
                        "wc -l </proc/mounts").stdout
    overflowuid, pipe_max_size, namesakes, mounts = map(int, facts.split())
    assert namesakes > 1
    mounts += guest.shell("grep -q nullfs /proc/kallsyms", status=None).returncode == 0  # a root that is not listed
    hits = guest.trace("--kernel", "data=vfs_write overflowuid pipe_max_size init_task.comm",
                       "done=vfs_write%return $retval", "mount=m_show@fs/namespace.c",
                       command=["dd", "if=/proc/mounts", "of=/dev/null", "bs=64k", "status=none"])
    assert fields(hits, "data") == [{"overflowuid": overflowuid, "pipe_max_size": pipe_max_size, "comm": "swapper/0"}]
    assert fields(hits, "done") == [{"retval": len(guest.run("cat", "/proc/mounts").stdout)}]
    assert len(fields(hits, "mount")) == mounts


def test_trace_cmd_records_a_lasting_kprobe(guest):
    result = guest.shell(f"""
        set -e
        $LINEPROBE probe -q 'vfs_read:4 count'
        echo 'p:other/write vfs_write{"+8" * (ARCH == "arm64")}' >>/sys/kernel/tracing/kprobe_events
        $LINEPROBE probe -l
        trace-cmd record -e probe:vfs_read_L4 {' '.join(DD)} >&2
        trace-cmd report | grep -c 'count={BLOCK}$'
        $LINEPROBE probe -q -d '*' -d other:write""")
    other, ours, count = result.stdout.splitlines()
    assert re.fullmatch(r" +other:write +\(on vfs_write:\d@read_write.c\)", other)
    assert re.fullmatch(r" +probe:vfs_read_L4 +\(on vfs_read:4@read_write.c with count\)", ours)
    assert count == "3"


def test_files_of_another_kernel_are_refused(guest):
    other = Kernel(next(series for series in SERIES if series != guest.kernel.series))
    module = ["-m", other.debug_module("brd")]
    assert "is not the running kernel" in guest.lineprobe("probe", "-k", other.vmlinux, "vfs_read", status=1).stderr
    assert "was built for kernel" in guest.lineprobe("probe", *module, "brd_submit_bio", status=1).stderr
    assert " brd:brd_submit_bio+" in guest.lineprobe("probe", *module, "-D", "brd_submit_bio").stdout


def test_a_loaded_module(guest, ram_disk):
    hits = guest.trace("--module", "brd", "brd_submit_bio bio->bi_iter.bi_size rd_nr", command=WRITE_RAM_DISK)
    assert [hit["fields"] for hit in hits] == [{"bi_size": 2048, "rd_nr": 3}] * 2
    assert hits[0]["srcline"].startswith("brd.c:")


def test_a_module_given_by_path_is_probed_once_it_loads(guest):
    path = guest.kernel.debug_module("brd")
    hits = guest.trace("--module", path, "brd_submit_bio bio->bi_iter.bi_size rd_nr",
                       command=["sh", "-c", f"modprobe brd rd_nr=2 && {' '.join(WRITE_RAM_DISK)} && rmmod brd"])
    assert [hit["fields"] for hit in hits if hit["comm"] == "dd"] == [{"bi_size": 2048, "rd_nr": 2}] * 2


def test_btf_gives_parameters_members_and_results(guest, ram_disk):
    if guest.kernel.series == "5.10":
        pytest.skip("modules have BTF from Linux 5.11")
    hits = guest.trace("--kernel", "in=vfs_write count file->f_inode->i_rdev", "out=vfs_write%return $retval count",
                       "--module", "brd", "io=brd_submit_bio bio->bi_iter.bi_size",
                       command=[*WRITE_RAM_DISK, "status=none"], debug_files=False)
    assert fields(hits, "in") == [{"count": 2048, "i_rdev": RAM0}] * 2
    assert fields(hits, "out") == [{"retval": 2048, "count": 2048}] * 2
    assert fields(hits, "io") == [{"bi_size": 2048}] * 2


def test_without_debug_files_a_line_names_the_package(guest):
    result = guest.lineprobe("probe", "--format", "json", "-D", "vfs_read:4", "m_show", "start_kernel",
                             "vfs_read+99999", status=1, debug_files=False)
    line, namesakes, freed, beyond = json_lines(result.stdout)
    assert f"linux-image-{guest.kernel.release}-dbg" in line["hint"]
    assert len({re.search(rf"{ANCHOR}\+\d+", site["definition"])[0] for site in namesakes["sites"]}) > 1
    assert "init text" in freed["error"]
    assert "past the end" in beyond["error"]


@pytest.mark.parametrize("spec, words", [(BLACKLISTED, "blacklist"), ("vfs_read+1", "inside an instruction")])
def test_the_kernels_refusal_is_explained(guest, spec, words):
    assert words in guest.lineprobe("probe", "-a", "vfs_write", "-a", spec, status=1, debug_files=False).stderr


def test_refused_sites_among_others_are_named(guest):
    added = guest.lineprobe("probe", "clocks=ktime_get_[mc]o*", debug_files=False)
    guest.lineprobe("probe", "-d", "clocks")
    if guest.kernel.series == "5.10":
        pytest.skip("ktime_get_mono_fast_ns() is not notrace yet")
    assert re.search(r"refused \d+ of the \d+ sites.*\n.*ktime_get_mono_fast_ns\+0: .*notrace", added.stderr)


def test_tracefs_is_mounted_when_it_is_not(guest):
    script = "umount -R /sys/kernel/tracing /sys/kernel/debug && $LINEPROBE probe -l && ls /sys/kernel/tracing"
    assert "kprobe_events" in guest.run("unshare", "--mount", "sh", "-c", script).stdout


def test_lockdown_is_named(guest):
    guest.shell("echo confidentiality >/sys/kernel/security/lockdown")
    assert "lockdown=integrity" in guest.lineprobe("probe", "-x", build("orders.c"), "price", status=1).stderr
