"""Writes perf.data files by hand, over real binaries, for what cannot be recorded here or is too slow to.

    capture = Capture()
    capture.event("cycles", callchain=True)
    program = capture.process(100, Binary(path))
    capture.sample(100, program.at("leaf", 4), stack=[program.at("main", 9)])
    capture.write(folder / "perf.data")

Each record is a microsecond later than the one before, unless it is given a time. perf 6.1 reads the result.
"""
import functools
import re
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

KERNEL, USER, GUEST_KERNEL, GUEST_USER = 1, 2, 4, 5
CONTEXT = {KERNEL: 2**64 - 128, USER: 2**64 - 512, GUEST_KERNEL: 2**64 - 2176, GUEST_USER: 2**64 - 2560}

MMAP, LOST, COMM, EXIT, FORK, SAMPLE, MMAP2, LOST_SAMPLES, KSYMBOL = 1, 2, 3, 4, 7, 9, 10, 13, 17
CALLCHAIN_DEFERRED, USER_DEFERRED = 22, 2**64 - 640
ATTR, TRACING_DATA, FINISHED_ROUND, FEATURE = 64, 66, 68, 80

IP, TID, TIME, ADDR, READ, CALLCHAIN, CPU, PERIOD, RAW, BRANCHES = 1, 2, 4, 8, 16, 32, 128, 256, 1024, 2048
WEIGHT, DATA_SOURCE, IDENTIFIER = 1 << 14, 1 << 15, 1 << 16

FIELD_CODES = {"u8": "B", "u16": "H", "u32": "I", "u64": "Q", "s8": "b", "s16": "h", "s32": "i", "s64": "q",
               "string": "I"}
HEADER_PAGE = ("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
               "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
               "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
               "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n")


def padded(data):
    return data + bytes(-len(data) % 8)


def terminated(text):
    return (text if isinstance(text, bytes) else str(text).encode()) + b"\0"


class Binary:
    """An ELF file's build id, segments and symbols, as binutils sees them."""

    def __init__(self, path):
        self.path = Path(path)
        text = self.ask("readelf", "-lnW")
        found = re.search(r"Build ID: (\w+)", text)
        self.build_id = bytes.fromhex(found[1]) if found else b""
        self.is_fixed = "file type is EXEC" in text
        rows = re.findall(r"LOAD +(\w+) (\w+) \w+ \w+ (\w+) (...)", text)
        self.segments = [(int(offset, 16), int(address, 16), int(size, 16), "E" in flags)
                         for offset, address, size, flags in rows]

    def ask(self, *command):
        return subprocess.run([*command, self.path], capture_output=True, text=True, check=True).stdout

    @functools.cached_property
    def symbols(self):
        """The link address and the size of each symbol that has one."""
        text = self.ask("nm", "-S", "--defined-only") or self.ask("nm", "-S", "--defined-only", "-D")
        rows = [line.split() for line in text.splitlines()]
        return {row[3].split("@")[0]: (int(row[0], 16), int(row[1], 16)) for row in rows if len(row) == 4}


@dataclass
class Loaded:
    """A binary in some process."""
    binary: Binary
    base: int

    def at(self, symbol, offset=0):
        return self.base + self.binary.symbols[symbol][0] + offset


@dataclass
class Branch:
    source: int
    target: int
    cycles: int = 0
    mispredicted: bool = False


@dataclass
class Event:
    name: str
    id: int
    sample_type: int
    fields: dict
    read_format: int
    print_format: str

    def format(self):
        lines, offset = [], 8
        for name, kind in self.fields.items():
            size = struct.calcsize(FIELD_CODES[kind])
            declared = "__data_loc char[]" if kind == "string" else kind
            lines.append(f"\tfield:{declared} {name};\toffset:{offset};\tsize:{size};\tsigned:{int(kind[0] == 's')};\n")
            offset += size
        specifiers = {"string": "s", "s64": "lld", "u64": "llu", "s32": "d", "s16": "hd", "s8": "hhd"}
        shown = " ".join(f"{name}=%{specifiers.get(kind, 'u')}" for name, kind in self.fields.items())
        values = "".join(f", __get_str({name})" if kind == "string" else f", REC->{name}"
                         for name, kind in self.fields.items())
        print_format = self.print_format or f'"{shown}"{values}'
        return (f"name: {self.name.split(':')[1]}\nID: {self.id}\nformat:\n"
                "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
                "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
                "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
                "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
                f"{''.join(lines)}\nprint fmt: {print_format}\n")


class Capture:
    def __init__(self, host="testhost", release="6.1.0-test", arch="x86_64", big_endian=False):
        self.strings = {3: host, 4: release, 6: arch}
        self.order = ">" if big_endian else "<"
        self.events = []
        self.build_ids = {}
        self.data = bytearray()
        self.time = 10**9

    def pack(self, codes, *values):
        return struct.pack(self.order + codes, *values)

    def bit_fields(self, *fields):
        """A 64-bit word of C bit-fields, each given as (first bit, width, value)."""
        return sum(value << (64 - first - width if self.order == ">" else first) for first, width, value in fields)

    def event(self, name="cycles", callchain=False, branches=False, memory=False, fields=None, counters=False,
              exact_losses=False, print_format=None):
        """With fields, as {"size": "u32", "path": "string"}, it is a tracepoint, whose name is GROUP:NAME."""
        sample_type = IDENTIFIER | IP | TID | TIME | CPU | PERIOD
        sample_type |= CALLCHAIN * callchain | BRANCHES * branches | (ADDR | WEIGHT | DATA_SOURCE) * memory
        sample_type |= RAW * (fields is not None) | READ * counters
        read_format = 12 * counters | 16 * exact_losses  # ID and GROUP; LOST
        self.events.append(Event(name, 1000 + len(self.events), sample_type, fields, read_format, print_format))
        return self.events[-1]

    def tick(self, time):
        self.time = self.time + 1000 if time is None else time
        return self.time

    def framed(self, kind, body, misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def side_band(self, kind, body, pid, tid=None, misc=0, time=None, event=None):
        event = event or (self.events or [self.event()])[0]
        trailer = self.pack("iiQIIQ", pid, pid if tid is None else tid, self.tick(time), 0, 0, event.id)
        self.data += self.framed(kind, padded(body) + trailer, misc)

    def comm(self, pid, name, tid=None, is_exec=False, time=None):
        body = self.pack("ii", pid, pid if tid is None else tid) + terminated(name)
        self.side_band(COMM, body, pid, tid, USER | is_exec << 13, time)

    def fork(self, parent, pid, tid=None, time=None):
        """A new process, or with pid equal to parent and a tid, a new thread."""
        body = self.pack("iiiiQ", pid, parent, tid or pid, parent, time or self.time)
        self.side_band(FORK, body, parent, time=time)

    def exit(self, pid, tid=None, time=None):
        self.side_band(EXIT, self.pack("iiiiQ", pid, pid, tid or pid, pid, time or self.time), pid, tid, time=time)

    def mmap(self, pid, path, start, size, offset=0, mode=USER, build_id=b"", is_data=False, time=None):
        identity = self.pack("B3x20s", len(build_id), build_id) if build_id else bytes(24)
        body = self.pack("iiQQQ", pid, pid, start, size, offset) + identity + self.pack("II", 3 if is_data else 5, 2)
        self.side_band(MMAP2, body + terminated(path), pid, misc=mode | is_data << 13 | bool(build_id) << 14, time=time)

    def load(self, pid, binary, base=0x7f0000000000, with_data=False, time=None):
        """Maps a binary's code as the loader would."""
        base = 0 if binary.is_fixed else base
        for offset, address, size, is_code in binary.segments:
            if is_code or with_data:
                slack = address % 4096
                self.mmap(pid, binary.path, base + address - slack, (size + slack + 4095) & ~4095, offset - slack,
                          build_id=binary.build_id, is_data=not is_code, time=time)
        return Loaded(binary, base)

    def process(self, pid, binary, base=0x555555554000, with_data=False):
        """An exec of a program."""
        self.comm(pid, binary.path.name[:15], is_exec=True)
        return self.load(pid, binary, base, with_data)

    def kernel(self, text, size, build_id=b"", guest=None, anchor="_text"):
        """The kernel, or that of the guest with some pid, with its anchor at a run-time address."""
        name, mode = ("[kernel.kallsyms]", KERNEL) if guest is None else ("[guest.kernel.kallsyms]", GUEST_KERNEL)
        pid = -1 if guest is None else guest
        self.side_band(MMAP, self.pack("iiQQQ", pid, 0, text, size, text) + terminated(name + anchor), pid, 0, mode)
        if build_id:
            self.build_ids[name] = (build_id, mode)

    def kernel_symbol(self, name, start, size, is_removed=False):
        self.side_band(KSYMBOL, self.pack("QIHH", start, size, 1, is_removed) + terminated(name), -1)

    def lost(self, count, event=None, is_exact=False):
        event = event or self.events[0]
        body = self.pack("Q", count) if is_exact else self.pack("QQ", event.id, count)
        self.side_band(LOST_SAMPLES if is_exact else LOST, body, -1, event=event)

    def deferred_callchain(self, pid, cookie, stack, tid=None):
        """The user part of the stacks of earlier samples that end in USER_DEFERRED and this cookie."""
        self.side_band(CALLCHAIN_DEFERRED, self.pack(f"{len(stack) + 2}Q", cookie, len(stack), *stack), pid, tid, USER)

    def end_round(self):
        self.data += self.framed(FINISHED_ROUND, b"")

    def payload(self, event, tid, values):
        codes = "".join(FIELD_CODES[kind] for kind in event.fields.values())
        numbers, strings = [], b""
        for name, kind in event.fields.items():
            value = values[name]
            if kind == "string":
                text = b"" if value is None else terminated(value)
                value = len(text) << 16 | 8 + struct.calcsize(self.order + codes) + len(strings)
                strings += text
            numbers.append(value)
        raw = self.pack("HBBi" + codes, event.id, 0, 0, tid, *numbers) + strings
        raw += bytes(-(len(raw) + 4) % 8)
        return self.pack("I", len(raw)) + raw

    def sample(self, pid, ip, stack=(), tid=None, cpu=0, time=None, event=None, mode=USER, period=1, fields=None,
               branches=(), address=0, weight=0, data_source=0, counters=None):
        """The stack has the return addresses, innermost first, and may have CONTEXT markers among them."""
        event, tid = event or self.events[0], pid if tid is None else tid
        kind = event.sample_type
        body = self.pack("QQiiQ", event.id, ip, pid, tid, self.tick(time))
        if kind & ADDR:
            body += self.pack("Q", address)
        body += self.pack("IIQ", cpu, 0, period)
        if kind & READ:
            body += self.pack("Q", len(counters))
            body += b"".join(self.pack("QQ", value, member.id) for member, value in counters)
        if kind & CALLCHAIN:
            body += self.pack(f"{len(stack) + 3}Q", len(stack) + 2, CONTEXT[mode], ip, *stack)
        if kind & RAW:
            body += self.payload(event, tid, fields or {})
        if kind & BRANCHES:
            body += self.pack("Q", len(branches))
            for branch in branches:
                flags = (0, 1, branch.mispredicted), (1, 1, not branch.mispredicted), (4, 16, branch.cycles)
                body += self.pack("QQQ", branch.source, branch.target, self.bit_fields(*flags))
        if kind & DATA_SOURCE:
            body += self.pack("QQ", weight, data_source)
        self.data += self.framed(SAMPLE, body, mode)

    def attr(self, event, size):
        kind, config = (2, event.id) if event.fields is not None else (1, 0) if event.name == "cpu-clock" else (0, 0)
        flags = self.bit_fields(*((bit, 1, 1) for bit in (8, 9, 13, 18, 23)))  # mmap, comm, task, sample_id_all, mmap2
        any_branch = 8 if event.sample_type & BRANCHES else 0
        attr = self.pack("IIQQQQQ24xQ", kind, size, config, 1, event.sample_type, event.read_format, flags, any_branch)
        return attr.ljust(size, b"\0")

    def string(self, text):
        return self.pack("I", len(padded(terminated(text)))) + padded(terminated(text))

    def tracing_data(self):
        def file(text):
            return self.pack("Q", len(text)) + text.encode()

        traced = [event for event in self.events if event.fields is not None]
        data = b"\x17\x08\x44tracing0.6\0" + self.pack("BBI", self.order == ">", 8, 4096)
        data += b"header_page\0" + file(HEADER_PAGE) + b"header_event\0" + file("# none\n")
        data += self.pack("II", 0, len(traced))
        for event in traced:
            data += terminated(event.name.split(":")[0]) + self.pack("I", 1) + file(event.format())
        return traced and data + bytes(16)

    def features(self, attr_size):
        names = b"".join(self.attr(event, attr_size) + self.pack("I", 1) + self.string(event.name)
                         + self.pack("Q", event.id) for event in self.events)
        ids = b"".join(self.framed(0, padded(self.pack("i20sB3x", -1, build_id, len(build_id)) + terminated(path)),
                                   mode | 1 << 15) for path, (build_id, mode) in self.build_ids.items())
        features = {1: self.tracing_data(), 2: ids, 12: self.pack("II", len(self.events), attr_size) + names}
        features.update({bit: self.string(text) for bit, text in self.strings.items()})
        return {bit: body for bit, body in sorted(features.items()) if body}

    def file_bytes(self, attr_size=128, data=None, more_features=None):
        data = self.data if data is None else data
        features = dict(sorted({**self.features(attr_size), **(more_features or {})}.items()))
        ids = b"".join(self.pack("Q", event.id) for event in self.events)
        attrs = b"".join(self.attr(event, attr_size) + self.pack("QQ", 104 + 8 * index, 8)
                         for index, event in enumerate(self.events))
        start = 104 + len(ids) + len(attrs)
        header = self.pack("9Q", int.from_bytes(b"PERFILE2", "little"), 104, attr_size + 16, 104 + len(ids), len(attrs),
                           start, len(data), 0, 0) + self.pack("Q24x", sum(1 << bit for bit in features))
        table, offset = b"", start + len(data) + 16 * len(features)
        for body in features.values():
            table += self.pack("QQ", offset, len(body))
            offset += len(body)
        return b"".join([header, ids, attrs, data, table, *features.values()])

    def pipe_bytes(self, attr_size=128):
        parts = [self.pack("QQ", int.from_bytes(b"PERFILE2", "little"), 16)]
        parts += [self.framed(ATTR, self.attr(event, attr_size) + self.pack("Q", event.id)) for event in self.events]
        features = self.features(attr_size)
        parts += [self.framed(FEATURE, self.pack("Q", bit) + body) for bit, body in features.items() if bit > 2]
        if 1 in features:
            parts += [self.framed(TRACING_DATA, self.pack("I4x", len(padded(features[1])))), padded(features[1])]
        return b"".join([*parts, self.data])

    def write(self, path, attr_size=128):
        Path(path).write_bytes(self.file_bytes(attr_size))
        return path
