"""Reading captures of every shape: other tools', other machines', and damaged ones."""
import collections
import csv
import random
import re
import struct
import subprocess

import pytest

import perfdata
from harness import ROOT, build, json_lines, lineprobe, run, script
from reporting import both

SHARED = ROOT.parent / "shared" / "captures"
MANIFEST = SHARED / "MANIFEST.tsv"
ROWS = list(csv.DictReader(MANIFEST.open(), delimiter="\t")) if MANIFEST.exists() else []


def perf_counts(capture, key):
    text = run("perf", "report", "-i", capture, "--stdio", "-F", f"sample,{key}", "-s", key, "-g", "none", "-w", "0,99",
               "--no-children", "--no-branch-stack", "--no-group", "-t", "\t").stdout
    counts = collections.Counter()
    for line in text.splitlines():
        if line.strip() and not line.startswith("#"):
            count, name = line.split("\t")[:2]
            counts[name.strip()] += int(count)
    return counts


def short_name(path):
    name = (path or "[unknown]").rsplit("/", 1)[-1]
    return f"[{name[:-3]}]" if name.endswith(".ko") else name


@pytest.mark.skipif(not ROWS, reason="the public captures are not beside the checkout")
@pytest.mark.parametrize("row", ROWS, ids=[row["file"] for row in ROWS])
def test_public_captures_have_perfs_counts(row):
    capture = SHARED / row["file"]
    result = lineprobe("script", "-i", capture, "--format", "json", "-G")
    hits = json_lines(result.stdout)
    assert len(hits) == int(row["samples_by_record_walk"])
    assert "offset" not in result.stderr
    if row["perf_6.1_report_stats"] == "opens":
        assert collections.Counter(hit["comm"] for hit in hits) == perf_counts(capture, "comm")
        assert collections.Counter(short_name(hit["dso"]) for hit in hits) == perf_counts(capture, "dso")


def varied_capture(**options):
    capture = perfdata.Capture(**options)
    sampled = capture.event("cycles", callchain=True, branches=True, memory=True)
    traced = capture.event("shop:sale", fields={"price": "s32", "item": "string", "total": "u64"})
    program = capture.process(100, perfdata.Binary(build("timed_work.c")))
    for number in range(50):
        branch = perfdata.Branch(program.at("main", 4), program.at("work"), cycles=300, mispredicted=number % 2)
        capture.sample(100, program.at("work", 1), [program.at("main", 9)], event=sampled, cpu=3, branches=[branch],
                       address=64, weight=number, data_source=0x68100142)
        capture.sample(100, program.at("take"), event=traced, fields={"price": -number, "item": "tea", "total": 2**63})
    return capture


def from_pipe(data, *flags):
    return json_lines(lineprobe("script", "-i", "-", "--format", "json", *flags, input=data, text=False,
                                errors=None).stdout)


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


def compressed(capture, kind):
    """The records as one zstd stream, in pieces that cut through them."""
    stream, pieces = zstd(bytes(capture.data)), []
    for start in range(0, len(stream), 100):
        piece = stream[start:start + 100]
        body = piece if kind == 81 else perfdata.padded(capture.pack("Q", len(piece)) + piece)
        pieces += [capture.framed(kind, body), capture.framed(perfdata.FINISHED_ROUND, b"")]
    return b"".join(pieces)


def test_every_container_gives_the_same_hits(tmp_path):
    capture = varied_capture()
    hits = script(capture.write(tmp_path / "plain"))
    assert [hit["fields"] for hit in hits[1::2]] == [{"price": -n, "item": "tea", "total": 2**63} for n in range(50)]
    assert [(hit["weight"], hit["branches"][0]["mispredict"], hit["branches"][0]["cycles"]) for hit in hits[::2]] == [
        (n, n % 2, 300) for n in range(50)]

    other_order = varied_capture(big_endian=True)
    shapes = {
        "file through a pipe": capture.file_bytes(),
        "pipe mode": capture.pipe_bytes(),
        "big-endian": other_order.file_bytes(),
        "big-endian pipe": other_order.pipe_bytes(),
        "small attr": capture.file_bytes(attr_size=80),
        "large attr": capture.pipe_bytes(attr_size=256),
        "compressed": capture.file_bytes(data=compressed(capture, 81)),
        "compressed, newer": capture.file_bytes(data=compressed(capture, 83)),
    }
    for name, data in shapes.items():
        assert from_pipe(data) == hits, name


@pytest.mark.parametrize("flags", [["--threads"], ["-z"], ["--threads", "-z"]])
def test_perfs_directories_and_compression(tmp_path, flags):
    run("perf", "record", "-N", "-e", "page-faults", "-c", "1", *flags, "-o", tmp_path / "capture", "--",
        build("timed_work.c"), "sizes")
    ours, perfs = both("-i", tmp_path / "capture", "-F", "comm,tid,time,ip", "--ns")
    assert perfs and ours == perfs


def test_a_groups_leader_sample_is_a_hit_of_each_member_that_counted(tmp_path):
    capture = perfdata.Capture()
    leader, member = capture.event("cycles", counters=True), capture.event("cpu-clock", counters=True)
    capture.comm(100, "grouped")
    for cycles, clock in [(100, 7), (250, 7), (300, 20)]:
        capture.sample(100, 0x1000, counters=[(leader, cycles), (member, clock)])
    path = capture.write(tmp_path / "capture")
    expected = [("cycles", 100), ("cpu-clock", 7), ("cycles", 150), ("cycles", 50), ("cpu-clock", 13)]
    assert [(hit["event"], hit["period"]) for hit in script(path)] == expected
    ours, perfs = both("-i", path)
    assert ours == perfs


@pytest.mark.parametrize("has_exact_count, lost", [(False, 12), (True, 9)])
def test_a_loss_counts_once(tmp_path, has_exact_count, lost):
    capture = perfdata.Capture()
    capture.event(exact_losses=has_exact_count)
    capture.sample(100, 0x1000)
    capture.lost(3)
    capture.lost(9, is_exact=True)
    assert f"1 kept and {lost} lost" in lineprobe("script", "-i", capture.write(tmp_path / "capture")).stderr


def test_damage_is_reported_with_its_offset(tmp_path):
    capture = varied_capture()
    whole, path = capture.file_bytes(), tmp_path / "capture"
    offset = whole.index(capture.data) + len(capture.data)
    capture.sample(100, 0x1000, event=capture.events[0])
    capture.sample(100, 0x1000, event=capture.events[0])
    whole = capture.file_bytes()
    callchain_length = offset + 64
    for damaged, count in [(whole[:offset + 6] + bytes(2) + whole[offset + 8:], 100),
                           (whole[:callchain_length] + struct.pack("Q", 2**61) + whole[callchain_length + 8:], 101),
                           (whole[:offset], 100)]:
        path.write_bytes(damaged)
        result = lineprobe("script", "-i", path, "--format", "json")
        assert len(json_lines(result.stdout)) == count
        assert f"offset {offset}" in result.stderr


def test_random_damage_never_crashes(tmp_path):
    whole, path, generator = varied_capture().file_bytes(), tmp_path / "capture", random.Random(1)
    for _ in range(60):
        damaged = bytearray(whole)
        for _ in range(generator.choice([1, 5, 50])):
            near_an_end = generator.randrange(-2000, 600)
            damaged[generator.choice([near_an_end, generator.randrange(len(whole))])] = generator.randrange(256)
        path.write_bytes(damaged)
        assert lineprobe("script", "-i", path, status=None).returncode in (0, 1)


def test_compressed_records_that_end_within_one_are_called_damaged(tmp_path):
    capture = varied_capture()
    capture.data = capture.data[:-20]
    (tmp_path / "short").write_bytes(capture.file_bytes(data=compressed(capture, 81)))
    assert "of the decompressed records, a record is damaged" in lineprobe("script", "-i", tmp_path / "short").stderr


def test_a_decompression_bomb_is_refused(tmp_path):
    capture = varied_capture()
    capture.data = capture.framed(perfdata.FINISHED_ROUND, bytes(65520)) * 1000
    (tmp_path / "bomb").write_bytes(capture.file_bytes(data=compressed(capture, 81)))
    assert "inflate more than" in lineprobe("script", "-i", tmp_path / "bomb", status=1).stderr


@pytest.mark.parametrize("content, message", [(b"", "it is empty"), (b"#!/bin/sh\n", "not a perf.data file"),
                                              (b"PERFILE2h\0\0\0", "within its header")])
def test_what_is_no_capture_is_refused(tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    assert re.search(f"file: .*{message}", lineprobe("script", "-i", tmp_path / "file", status=1).stderr)


def test_a_device_is_not_read():
    assert "not a regular file" in lineprobe("script", "-i", "/dev/zero", status=1).stderr


@pytest.mark.parametrize("big_endian", [False, True])
def test_deferred_callchains_join_their_samples_by_thread_and_cookie(tmp_path, big_endian):
    capture = perfdata.Capture(big_endian=big_endian)
    capture.event(callchain=True)
    program = capture.process(100, perfdata.Binary(build("obedient.c", "gcc -O1 -pthread")))
    for tid, cookie in (100, 7), (101, 7), (100, 7), (100, 8), (100, 9):
        capture.sample(100, 2**64 - 2**30, [perfdata.USER_DEFERRED, cookie], tid=tid, mode=perfdata.KERNEL)
    for tid, cookie, name in (101, 7, "nap"), (100, 7, "tick"), (100, 8, "ticks"):
        capture.end_round()
        capture.deferred_callchain(100, cookie, [program.at(name, 1)], tid)
    hits = script(capture.write(tmp_path / "capture"))
    stacks = [[frame["sym"] for frame in hit["stack"][1:]] for hit in hits]
    assert stacks == [["tick"], ["nap"], ["tick"], ["ticks"], []]
    assert [hit.get("truncated", False) for hit in hits] == [False] * 4 + [True]
