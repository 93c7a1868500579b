"""Long strings, zeros and unreadable memory, with BPF and without. tests/vm/test_overflow.py has the kernel's side."""
import re

import pytest
from harness import ARCH, build, lineprobe, record, script

BACKENDS = pytest.mark.parametrize("flags", [[], ["--no-bpf"]], ids=["bpf", "tracefs"])
SIZES = [5, 4090, 4096, 4097, 9000]


def program():
    return build("values/edges.cc", "g++ -O2 -std=c++20")


def traced(tmp_path, flags, *specs):
    result = record(tmp_path / "capture", "-v", *flags, *specs, command=[program()])
    return script(tmp_path / "capture"), result.stderr


def start_of(letter, size, limit):
    return letter * min(size, limit) + "..." * (size > limit)


@BACKENDS
def test_a_long_string_shows_its_start_and_spares_its_neighbours(tmp_path, flags):
    hits, said = traced(tmp_path, flags, "send_text head tail", "many=send_text parts=parts:string[6] tail")
    limit = 512 if flags else 4096
    assert "defining" in said and not re.search(r"\):u?string", said)

    two = [hit for hit in hits if hit["event"] == "send_text"]
    assert [hit["fields"] for hit in two] == [
        *({"head": start_of("h", size, limit), "tail": "end"} for size in SIZES), {"head": None, "tail": "end"}]
    assert [hit.get("cut") for hit in two] == [["head"] if size > limit else None for size in SIZES + [0]]

    many = [hit for hit in hits if hit["event"] == "many"]
    assert many[0]["fields"] == {"parts": [letter * 5 for letter in "abcdef"], "tail": "end"}
    for hit in many[1:5]:
        assert hit["fields"]["tail"] == "end" and hit["cut"] == ["parts"]
        assert [re.fullmatch(r"(.)\1{31,}(\.\.\.)?", it)[1] for it in hit["fields"]["parts"]] == list("abcdef")


@BACKENDS
def test_conditions_on_long_strings(tmp_path, flags):
    hits, said = traced(tmp_path, flags, 'a=send_text id if head ~ "hh*"', 'b=send_text id if head != "hhhhh"',
                        'c=send_text id if head ~ "x*"', 'd=send_text id if head ~ "*h"')
    ids = {name: [hit["fields"]["id"] for hit in hits if hit["event"] == name] for name in "abcd"}
    assert ids == {"a": SIZES, "b": SIZES[1:], "c": [], "d": SIZES[:1] if flags else SIZES}
    undecided = re.findall(r"(\w): the condition could not be decided for (\d+) hit", said)
    assert undecided == [("a", "1"), ("b", "1"), ("c", "1"), ("d", "5" if flags else "1")]


@BACKENDS
def test_zeros_and_the_ends_of_mappings(tmp_path, flags):
    hits, _ = traced(tmp_path, flags, "show text *numbers word", "peek *number", 'empty=show id if text == ""')
    abc, six, last = [None] * 3 if flags and ARCH == "arm64" else ["abc", 6, "last"]  # their word is torn
    assert [hit["fields"] for hit in hits] == [
        {"text": abc, "numbers": [4, 0, six], "word": last},
        {"text": "\0\0\0", "numbers": [4, 0, six, None] if flags else None, "word": ""},
        {"text": None, "numbers": None, "word": None},
        *({"number": it} for it in (4, 0, None, None))]


@pytest.mark.parametrize("way", ["filter", "bpf", "recorder"])
def test_undecided_hits_are_counted_wherever_the_condition_runs(tmp_path, way):
    hits, said = traced(tmp_path, ["--conditions", way], "peek id if *number > 0")
    assert [hit["fields"]["id"] for hit in hits] == [1]
    assert "peek: the condition could not be decided for 2 hits" in said


def test_a_lasting_probe_has_only_the_strings_that_were_named():
    def strings(spec):
        return re.findall(r"(\w+)=\S+:string", lineprobe("probe", "-x", program(), "-D", spec).stdout)

    assert strings("mix a->shade b->shade *c") == []
    assert strings('send_text head if tail == "end"') == ["head"]
