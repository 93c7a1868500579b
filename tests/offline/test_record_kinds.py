"""The kinds of record and of sample that other machines and other versions of perf write, checked against perf."""
import pytest

import perfdata
from harness import script
from perfdata import ADDR, BRANCHES, CALLCHAIN, CPU, DATA_SOURCE, IP, PERIOD, RAW, TID, TIME, USER, Capture
from reporting import both

ID, STREAM_ID, USER_REGISTERS, USER_STACK, TRANSACTION = 1 << 6, 1 << 9, 1 << 12, 1 << 13, 1 << 17
INTERRUPT_REGISTERS, PHYSICAL, CGROUP, DATA_PAGE, CODE_PAGE, WEIGHTS = (1 << bit for bit in (18, 19, 21, 22, 23, 24))
ANY_BRANCH, HARDWARE_INDEX = 1 << 3, 1 << 17
SP_AND_IP = 3 << 7
START = 0x400000


class OldCapture(Capture):
    """Two events that share one sample type, without IDENTIFIER, and with any of the sample's parts."""

    def __init__(self, parts, branch_type=0, **options):
        super().__init__(**options)
        self.parts, self.branch_type = IP | TID | TIME | ID | parts, branch_type
        for name in "cycles", "cpu-clock":
            self.event(name).sample_type = self.parts

    def attr(self, event, size):
        masks = [SP_AND_IP * bool(self.parts & part) for part in (USER_REGISTERS, INTERRUPT_REGISTERS)]
        tail = self.pack("QQI4xQ", self.branch_type, masks[0], 16 * bool(self.parts & USER_STACK), masks[1])
        return (super().attr(event, size)[:72] + tail).ljust(size, b"\0")

    def wanted(self, parts):
        return b"".join(data for part, data in parts if self.parts & part)

    def side_band(self, kind, body, pid, tid=None, misc=0, time=None, event=None):
        trailer = self.pack("iiQQ", pid, pid, self.tick(time), self.events[0].id)
        trailer += self.wanted([(STREAM_ID, self.pack("Q", 1)), (CPU, self.pack("II", 0, 0))])
        self.data += self.framed(kind, perfdata.padded(body) + trailer, misc)

    def old_sample(self, pid, number):
        def words(*values):
            return self.pack(f"{len(values)}Q", *values)

        ip, index = START + number, words(5) * bool(self.branch_type & HARDWARE_INDEX)
        self.data += self.framed(perfdata.SAMPLE, self.wanted([
            (IP, words(ip)), (TID, self.pack("ii", pid, pid)), (TIME, words(self.tick(None))), (ADDR, words(64)),
            (ID, words(self.events[number % 2].id)), (STREAM_ID, words(1)), (CPU, self.pack("II", 1, 0)),
            (PERIOD, words(number + 1)), (CALLCHAIN, words(2, perfdata.CONTEXT[USER], ip)),
            (RAW, self.pack("I12x", 12)), (BRANCHES, words(1) + index + words(ip, ip + 9, 2)),
            (USER_REGISTERS, words(2, 0x7000, ip)), (USER_STACK, words(16, 0, 0, 16)),
            (WEIGHTS, self.pack("IHH", 30 + number, 4, 5)), (DATA_SOURCE, words(0x68100142)), (TRANSACTION, words(0)),
            (INTERRUPT_REGISTERS, words(2, 0x7000, ip)), (PHYSICAL, words(4096)), (CGROUP, words(1)),
            (DATA_PAGE, words(4096)), (CODE_PAGE, words(4096))]), USER)

    def bystanders(self, pid):
        """One of each record that changes no hit."""
        for kind, body in [
                (5, self.pack("QQQ", self.time, 1000, 1)), (6, self.pack("QQQ", self.time, 1000, 1)),  # throttling
                (12, self.pack("ii", pid, pid)), (14, b""), (15, self.pack("ii", 1, 1)),  # tracing starts; switches
                (16, self.pack("iiQ", pid, pid, 7) + bytes(7 * 16)), (18, self.pack("HHI8x", 2, 0, 9)),
                (19, self.pack("Q", 1) + b"/\0"), (perfdata.LOST_SAMPLES, self.pack("Q", 0))]:  # a cgroup
            self.side_band(kind, body, pid)
        self.kernel_symbol("bpf_prog_0", 2**64 - 2**30, 64)
        for kind, body in [(69, self.pack("Q", 0)), (73, self.pack("QQ16s", 1, pid, b"first")),  # ids, threads
                           (79, self.pack("QQQ", 0, 1, 0)), (82, b"")]:  # the clock; the end of the set-up
            self.data += self.framed(kind, body)


def eventful(capture):
    """A process that maps a range anew, and a child that keeps what it inherited and outlives it."""
    capture.comm(100, "first")
    capture.mmap(100, "/opt/before", START, 4096)
    capture.old_sample(100, 0)
    capture.bystanders(100)
    capture.fork(100, 101)
    capture.mmap(100, "/opt/after", START, 4096)
    capture.old_sample(100, 1)
    capture.exit(100)
    capture.old_sample(101, 2)
    return capture


SHAPES = {
    "no period": lambda: OldCapture(0),
    "stream ids": lambda: OldCapture(STREAM_ID | CPU | PERIOD),
    "raw bytes between a callchain and branches": lambda: OldCapture(CALLCHAIN | RAW | BRANCHES, ANY_BRANCH),
    "branches with an index": lambda: OldCapture(BRANCHES | WEIGHTS, ANY_BRANCH | HARDWARE_INDEX, arch="aarch64"),
    "three weights": lambda: OldCapture(ADDR | WEIGHTS | DATA_SOURCE),
    "registers and a stack": lambda: OldCapture(USER_REGISTERS | USER_STACK | WEIGHTS),
    "the last parts": lambda: OldCapture(WEIGHTS | TRANSACTION | INTERRUPT_REGISTERS | PHYSICAL | CGROUP | DATA_PAGE
                                         | CODE_PAGE),
    "32-bit x86": lambda: OldCapture(PERIOD, arch="i686"),
    "32-bit Arm": lambda: OldCapture(PERIOD | CPU, arch="armv7l"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_samples_of_every_shape_among_records_of_every_kind(tmp_path, shape):
    capture = eventful(SHAPES[shape]())
    path = capture.write(tmp_path / "capture")
    hits = script(path)
    assert [(hit["event"], hit["pid"], hit["comm"], hit["dso"]) for hit in hits] == [
        ("cycles", 100, "first", "/opt/before"), ("cpu-clock", 100, "first", "/opt/after"),
        ("cycles", 101, "first", "/opt/before")]
    if capture.parts & WEIGHTS:
        assert [hit["weight"] for hit in hits] == [30, 31, 32]
    if capture.parts & BRANCHES:
        assert [len(hit["branches"]) for hit in hits] == [1, 1, 1]
    flags = "-i", path, "-F", "comm,tid,time,event,ip,dso" + ",period" * bool(capture.parts & PERIOD), "-G"
    ours, perfs = both(*flags)
    assert ours == perfs


def test_a_pipe_from_before_there_were_feature_records(tmp_path):
    capture = eventful(OldCapture(PERIOD))
    capture.features = lambda attr_size: {}
    (tmp_path / "pipe").write_bytes(capture.pipe_bytes())
    assert [(hit["pid"], hit["period"]) for hit in script(tmp_path / "pipe")] == [(100, 1), (100, 2), (101, 3)]
