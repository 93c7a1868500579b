"""The same specs give the same hits, whichever way they go into the kernel and come out of it."""
import json
import re
from collections import Counter

import pytest
from harness import build, json_lines, lineprobe, record, run, script
from sessions import ask, attached, counts, finish, obedient, started

WAYS = {"ring": [], "links": ["--no-inherit"], "perf samples": ["-g"], "tracefs": ["--no-bpf"]}
SPECS = ["split whole *bounds", "again=split whole if whole > 50", "split%return $retval whole $entry(*rest)",
         "fill text buffer at", "descend depth", "descend%return depth", "put owned by_value.room"]


def program():
    return build("values/results.cc", "g++ -O2")


def hits_of(tmp_path, flags):
    said = record(tmp_path / "capture", "-v", *flags, *SPECS, command=[program()]).stderr
    return [(hit["event"], hit["srcline"], hit["fields"]) for hit in script(tmp_path / "capture")], said


def test_every_way_gives_the_same_hits_in_the_same_order(tmp_path):
    hits = {way: hits_of(tmp_path, flags)[0] for way, flags in WAYS.items()}
    assert [(event, fields.get("whole")) for event, _, fields in hits["ring"][:5]] == [
        ("split", 42), ("split__return", 42), ("split", 77), ("again", 77), ("split__return", 77)]
    assert all(it == hits["ring"] for it in hits.values())


@pytest.mark.parametrize("flags", [[], ["--no-bpf"]], ids=["bpf", "tracefs"])
def test_perf_shows_the_plain_fields(tmp_path, flags):
    said = record(tmp_path / "capture", "-v", *flags, "split whole", "split%return $retval", command=[program()]).stderr
    assert re.search(r"split uses (\w+): \w", said)[1] == ("tracefs" if flags else "BPF")
    shown = run("perf", "script", "-i", tmp_path / "capture").stdout
    assert re.findall(r"\([0-9a-f <-]+\) (\w+=\d+)", shown) == ["whole=42", "retval=4", "whole=77", "retval=7"]


def test_specs_share_a_trigger(tmp_path):
    said = record(tmp_path / "capture", "-v", "split whole", "fill text", "descend depth", command=[program()]).stderr
    triggers = re.findall(r"defining p:(\S+)", said)
    assert len(triggers) == 3 and len(set(triggers)) == 1


@pytest.mark.parametrize("without, flags, triggers", [("", [], 1), ("", ["-g"], 1), ("btf", [], 3)])
def test_sites_at_one_offset_in_their_pages_are_told_apart(tmp_path, monkeypatch, without, flags, triggers):
    monkeypatch.setenv("LINEPROBE_WITHOUT", without)
    paged, calls = build("paged.c", "gcc -O0"), {"first": 1, "second": 2, "third": 3}
    specs = [f"{name} n if n * n > 0" for name in calls]
    said = record(tmp_path / "capture", "-v", *flags, *specs, command=[paged]).stderr
    assert len(set(re.findall(r"defining p:(\S+)", said))) == triggers
    assert Counter((hit["event"], hit["fields"]["n"]) for hit in script(tmp_path / "capture")) == {
        (name, n): 2 * n for name, n in calls.items()}
    if not flags:
        lines = json.loads(lineprobe("lines", "--format", "json", "paged.c:8-20", "--", paged).stdout)["lines"]
        assert [line["count"] for line in lines if line["line"] in (9, 14, 19)] == [2, 4, 6]


def test_returns_at_one_offset_in_their_pages_are_told_apart(tmp_path):
    record(tmp_path / "capture", "first%return $retval", "third%return $retval", command=[build("paged.c", "gcc -O2")])
    assert Counter((hit["event"], hit["fields"]["retval"]) for hit in script(tmp_path / "capture")) == {
        ("first__return", 11): 2, ("third__return", 33): 6}


def test_links_leave_other_processes_alone():
    """tick's first byte, as each process has it, shows where the breakpoint is."""
    def first_byte(process):
        with open(f"/proc/{process.pid}/maps") as maps, open(f"/proc/{process.pid}/mem", "rb", 0) as memory:
            memory.seek(int(maps.readline().split("-")[0], 16) + int(site["address"], 16))
            return memory.read(1)

    (site,) = json_lines(lineprobe("probe", "-x", obedient(), "-D", "tick n", "--format", "json").stdout)[0]["sites"]
    with started(obedient()) as ours, started(obedient()) as theirs:
        ask(ours, "tick 1")
        ask(theirs, "tick 1")
        before = first_byte(ours)
        with attached(ours.pid, "hist", "--format", "json", "--no-inherit", "--budget", "off", "tick n") as session:
            assert first_byte(theirs) == before != first_byte(ours)
            ask(theirs, "tick 7")
            ask(ours, "old 3")
            ask(ours, "tick 2")
            ours.stdin.close()
            assert json.loads(finish(session)[0])["count"] == 5


def test_a_full_ring_counts_its_losses_and_leaves_no_stale_entry_value(tmp_path):
    said = record(tmp_path / "capture", "-m", "16", "fill", "out=serve%return ticket $retval",
                  command=[build("values/overtaken.c", "gcc -O0")]).stderr
    hits = script(tmp_path / "capture")
    assert [tuple(hit["fields"].values()) for hit in hits if hit["event"] == "out"] == [(None, 2), (3, 3)]
    kept, lost = counts(said)
    assert kept == len(hits) and lost > 1 and kept + lost == 5000 + 3
