"""lineprobe hist, live and on captures."""
import json

import pytest

import perfdata
from harness import build, json_lines, lineprobe, record

SMALL, LARGE = list(range(1, 91)), list(range(1000, 10001, 1000))


def live(*argv):
    return json.loads(lineprobe("hist", "--format", "json", *argv, "--", build("timed_work.c"), "sizes").stdout)


def check(answer, values):
    values = sorted(values)
    assert [answer[key] for key in ("count", "min", "max")] == [len(values), values[0], values[-1]]
    for percent in 50, 90, 99:
        assert answer[f"p{percent}"] == values[-(-percent * len(values) // 100) - 1]
    assert sum(bucket["count"] for bucket in answer["buckets"]) == len(values)
    for bucket in answer["buckets"]:
        assert bucket["count"] == sum(bucket["from"] <= value < bucket["to"] for value in values)


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    path = tmp_path_factory.mktemp("hist") / "capture"
    record(path, "taken=take size colour label", "main", command=[build("timed_work.c"), "sizes"])
    return path


@pytest.mark.parametrize("by", ["caller", "thread"])
def test_by_caller_and_by_thread(by):
    answer = live("take size", "--by", by)
    check(answer, SMALL + LARGE)
    for group, values in zip(answer["groups"], [SMALL, LARGE], strict=True):
        check(group, values)
    if by == "caller":
        assert [group["key"] for group in answer["groups"]] == ["small_sizes", "large_sizes"]


def test_by_a_field_that_the_spec_does_not_name():
    answer = live("take size if size < 10", "--by", "colour")
    groups = {group["key"]: group for group in answer["groups"]}
    for number, colour in enumerate(["RED", "GREEN", "BLUE"]):
        check(groups[colour], [size for size in range(1, 10) if size % 3 == number])


def test_sums_by_caller():
    answer = live("take size", "--sum", "--by", "caller")
    assert answer["sum"] == sum(SMALL + LARGE)
    assert [(group["key"], group["sum"]) for group in answer["groups"]] == [("large_sizes", sum(LARGE)),
                                                                            ("small_sizes", sum(SMALL))]
    for bucket in answer["buckets"]:
        assert bucket["sum"] == sum(size for size in SMALL + LARGE if bucket["from"] <= size < bucket["to"])


def test_few_values_get_a_row_each():
    answer = live("take size if size >= 1000")
    check(answer, LARGE)
    assert answer["values"] == [{"value": size, "count": 1} for size in LARGE]
    text = lineprobe("hist", "take size if size >= 1000", "--", build("timed_work.c"), "sizes").stdout
    assert [line.split()[:2] for line in text.splitlines()[3:]] == [[str(size), "1"] for size in LARGE]


def test_a_limit_keeps_the_first_hits(capture):
    check(live("take size", "--limit", 7), SMALL[:7])
    check(json.loads(lineprobe("hist", "-i", capture, "size", "--limit", 7, "--format", "json").stdout), SMALL[:7])


def test_intervals_show_the_answer_so_far(tmp_path):
    capture = perfdata.Capture()
    capture.event("job:done", fields={"n": "u32"})
    for n in range(10):
        capture.sample(1, 0x1000, time=10**9 + n * 250 * 10**6, fields={"n": n})
    answers = json_lines(lineprobe("hist", "-i", capture.write(tmp_path / "capture"), "--interval", "1s", "--format",
                                   "json").stdout)
    assert [answer["count"] for answer in answers] == [4, 8, 10]
    assert [answer.get("interval", {}).get("min") for answer in answers] == [0, 4, None]


def test_intervals_go_on_while_nothing_happens():
    answers = json_lines(lineprobe("hist", "--format", "json", "--interval", "50ms", "-x", build("timed_work.c"),
                                   "take size", "--", "sh", "-c", f"{build('timed_work.c')} sizes; sleep 1").stdout)
    assert (answers[-2]["count"], answers[-2]["interval"]["count"], answers[-1]["count"]) == (100, 0, 100)


def test_report_counts_by_caller(tmp_path):
    record(tmp_path / "capture", "-g", "take", command=[build("timed_work.c"), "sizes"])
    answer = json.loads(lineprobe("report", "-i", tmp_path / "capture", "-s", "caller", "--format", "json").stdout)
    assert [(row["keys"]["caller"], row["samples"]) for row in answer["events"][0]["rows"]] == [("small_sizes", 90),
                                                                                                ("large_sizes", 10)]


def test_no_hits_give_no_numbers():
    answer = live("work id")
    assert (answer["count"], answer["p50"], answer["buckets"]) == (0, None, [])


@pytest.mark.parametrize("words", [["taken"], ["taken", "size"], ["take size"], ["size"],
                                   ["taken=take size colour label"]])
def test_a_captures_field_may_be_named_in_many_ways(capture, words):
    check(json.loads(lineprobe("hist", "-i", capture, *words, "--format", "json").stdout), SMALL + LARGE)


def test_strings_are_counted_by_value(capture):
    answer = json.loads(lineprobe("hist", "-i", capture, "label", "--format", "json").stdout)
    assert (answer["count"], answer["unavailable"]) == (90, 10)
    assert {row["value"]: row["count"] for row in answer["values"]} == {"odd": 45, '=1+1,"even"\n': 45}


def test_text_has_statistics_and_bars(capture):
    lines = [line.split() for line in lineprobe("hist", "-i", capture, "size").stdout.splitlines()]
    assert lines[0] == "size at taken: 100 hits".split()
    assert lines[1] == "min 1 p50 50 p90 90 p99 9000 max 10000 mean 590.95".split()
    assert ["[32,", "64)", "32", "32.0%", "#" * 40] in lines


@pytest.mark.parametrize("words, status, message", [
    ([], 2, "has 2 events"), (["nothing"], 1, "it has: taken, main"),
    (["taken weight"], 1, "it has: size, colour, label"),
    (["taken", "--by", "caller"], 1, "record with -g"), (["taken size if size > 1"], 2, "cannot be applied"),
    (["taken", "--", "true"], 2, "takes no command"),
], ids=str)
def test_questions_that_a_capture_cannot_answer(capture, words, status, message):
    assert message in lineprobe("hist", "-i", capture, *words, status=status).stderr


def test_a_float_has_the_digits_of_the_source():
    answer = json.loads(lineprobe("hist", "--format", "json", "serve r->share if r->share == 0.1f", "--",
                                  build("conditions.c")).stdout)
    assert (answer["min"], answer["p50"], answer["max"]) == (0.1, 0.1, 0.1)


def test_groups_share_one_allowance_of_exact_numbers(tmp_path):
    capture, each = perfdata.Capture(), 2**18 + 1000
    capture.event("job:done", fields={"n": "u32"})
    for tid, count in (1, each), (2, each), (3, 1000):
        start = len(capture.data)
        capture.sample(1, 0x1000, tid=tid, fields={"n": 0x55555555})
        before, after = bytes(capture.data[start:]).split(b"UUUU")
        capture.data[start:] = b"".join(before + capture.pack("I", n) + after for n in range(1, count + 1))
    answer = json.loads(lineprobe("hist", "-i", capture.write(tmp_path / "capture"), "n", "--by", "thread", "--format",
                                  "json").stdout)
    assert [group["exact"] for group in answer["groups"]] == [True, False, True]
    assert [group["p50"] for group in answer["groups"]] == [each / 2, pytest.approx(each / 2, rel=0.0005), 500]
