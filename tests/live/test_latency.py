"""lineprobe latency, live and on captures. Live durations are checked only against what the program sleeps."""
import json

import pytest

import perfdata
from harness import COMPILERS, build, line_of, lineprobe, record, script, skip_for_old_rust

MILLISECOND = 10**6


def live(*argv, command, compiler="gcc -O2"):
    result = lineprobe("latency", "--format", "json", *argv, "--", build("timed_work.c", compiler), *command)
    return json.loads(result.stdout), result.stderr


def test_a_function_from_entry_to_return():
    answer, messages = live("work id", "--slowest", "10", command=["work"])
    assert (answer["count"], answer["unpaired"]) == (10, 0)
    assert answer["min"] >= 2 * MILLISECOND and answer["max"] >= 300 * MILLISECOND
    spans = {span["fields"]["id"]: span for span in answer["slowest"]}
    assert spans[7]["duration"] >= 300 * MILLISECOND and list(spans[7]["fields"]) == ["id"]
    assert [frame["sym"] for frame in spans[7]["stack"][:2]] == ["work", "main"]
    assert answer["probe_cost_measured"] and answer["probe_cost"] > 0 and "own cost" not in messages


def test_a_function_that_does_nothing_gets_a_warning():
    answer, messages = live("take", command=["sizes"])
    assert answer["count"] == 100 and "own cost" in messages


def test_two_lines_with_the_values_of_both():
    before, after = (f"timed_work.c:{line_of('timed_work.c', word + ' the pause')}" for word in ("before", "after"))
    answer, _ = live(f"{before} milliseconds", f"{after} id", command=["work"])
    assert answer["count"] == 10 and {"milliseconds": 300, "id": 7} in [span["fields"] for span in answer["slowest"]]


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("command, levels", [(["nest", 4], [4, 3, 2, 1, 0]), (["nest", 4, "jump"], [4, 3, 2])], ids=str)
def test_recursion_nests_and_longjmp_leaves_calls_unpaired(compiler, command, levels):
    answer, _ = live("nest level", command=command, compiler=compiler)
    assert [span["fields"]["level"] for span in answer["slowest"]] == levels
    assert answer["unpaired"] == 5 - len(levels)


def test_exceptions_leave_calls_unpaired_and_a_tail_call_is_owned_up_to():
    def measure(spec):
        result = lineprobe("latency", "--format", "json", spec, "--", build("timed_throws.cc", "g++ -O2"))
        return json.loads(result.stdout), result.stderr

    answer, _ = measure("descend level")
    assert [span["fields"]["level"] for span in answer["slowest"]] == [4, 3, 2]
    assert (answer["unpaired"], answer["cut_short"]) == (2, 0)
    answer, _ = measure("delegate")
    assert answer["cut_short"] == 0 and answer["min"] >= 5 * MILLISECOND
    answer, messages = measure("entrust")
    assert (answer["count"], answer["cut_short"]) == (0, 1) and "last seen at a tail call" in messages


@pytest.mark.parametrize("function, flags", [("attempt", []), ("attempt", ["--no-bpf"]), ("retry", [])], ids=str)
def test_the_return_of_a_rejected_call_does_not_end_one_that_threw(function, flags):
    answer = json.loads(lineprobe("latency", *flags, "--format", "json", f"{function} number if number != 1", "--",
                                  build("timed_throws.cc", "g++ -O2")).stdout)
    assert ([span["fields"]["number"] for span in answer["slowest"]], answer["unpaired"]) == ([2], 1)


@pytest.mark.parametrize("specs", [
    ["attempt number if number != 1 && $within(main)"],
    ["attempt number own=number if own != 1"],
    ["attempt number if number != 1", "attempt%return if sink >= 0"],
], ids=str)
def test_a_call_that_threw_is_no_span_whatever_the_conditions_need(specs):
    answer = json.loads(lineprobe("latency", "--format", "json", *specs, "--",
                                  build("timed_throws.cc", "g++ -O2")).stdout)
    assert [span["fields"]["number"] for span in answer["slowest"]] == [2]


def test_a_condition_chooses_the_calls():
    answer, _ = live("nest level if level == 3", command=["nest", 4])
    assert (answer["count"], answer["unpaired"]) == (1, 0) and answer["min"] >= 4 * MILLISECOND


@pytest.mark.parametrize("argv, command, counts", [
    (["work", "--by", "milliseconds"], ["work"], {300: 1, 2: 9}),
    (["take", "--by", "caller"], ["sizes"], {"small_sizes": 90, "large_sizes": 10}),
    (["main", "--by", "retval"], ["sizes"], {0: 1}),
    (["*_sizes"], ["sizes"], {"small_sizes": 1, "large_sizes": 1}),
    (["take", "--by", "colour", "--limit", 4], ["sizes"], {"GREEN": 2, "BLUE": 1, "RED": 1}),
], ids=str)
def test_groups(argv, command, counts):
    answer, _ = live(*argv, command=command)
    assert {group["key"]: group["count"] for group in answer["groups"]} == counts
    totals = [group["sum"] for group in answer["groups"]]
    assert sum(totals) == answer["sum"] and totals == sorted(totals, reverse=True)


def test_a_key_pairs_across_threads():
    answer, _ = live("submit", "complete", "--key", "ticket", command=["tickets"])
    assert (answer["count"], answer["unpaired"]) == (4, 1)
    assert [span["fields"]["ticket"] for span in answer["slowest"]] == [1, 2, 3, 4]


@pytest.mark.parametrize("key, pairs", [("job", [(0, 0), (1, 1)]), ("ticket", [(0, 1), (1, 0)])])
def test_an_address_pairs_within_a_process_and_an_id_across_them(key, pairs):
    result = lineprobe("latency", "--format", "json", "--key", key, "start starter", "finish finisher", "--",
                       build("twin_jobs.c"))
    fields = [span["fields"] for span in json.loads(result.stdout)["slowest"]]
    assert sorted((both["starter"], both["finisher"]) for both in fields) == pairs


@pytest.mark.parametrize("ends", [("main.serve", "main.serve%return"),
                                  [f"overlapping.go:{line_of('overlapping.go', word + ' the wait')}"
                                   for word in ("before", "after")]], ids=["call", "lines"])
def test_go_pairs_by_goroutine(tmp_path, ends):
    specs = f"from={ends[0]} first=id", f"to={ends[1]} last=id"
    program = build("overlapping.go", "go" if "%" in ends[1] else "go -gcflags=-N")  # Go 1.24 loses `id` on the way
    record(tmp_path / "capture", *specs, command=[program])
    for argv in [*specs, "--", program], ["-i", tmp_path / "capture", "from", "to"]:
        answer = json.loads(lineprobe("latency", "--format", "json", *argv).stdout)
        assert sorted((span["fields"]["first"], span["fields"]["last"]) for span in answer["slowest"]) == [
            (0, 0), (1, 1), (2, 2)]
        assert answer["unpaired"] == 0


def spans_of(function, program):
    answer = json.loads(lineprobe("latency", "--format", "json", function, "--", program).stdout)
    assert (answer["count"], answer["unpaired"]) == (3, 0)
    return sorted((span["time"], span["time"] + span["duration"]) for span in answer["slowest"])


@pytest.mark.parametrize("compiler", ["g++ -O0", "g++ -O2", "clang++ -O0", "clang++ -O2"])
def test_a_coroutine_lasts_until_it_is_complete(compiler):
    program = build("awaiting.cc", f"{compiler} -std=c++20")
    for function, sleeps in ("fetch", [4, 5, 6]), ("serve", [4, 5, 26]):
        spans = spans_of(function, program)
        assert all(end - start >= count * 10 * MILLISECOND for (start, end), count in zip(spans, sleeps, strict=True))


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize("function", ["fetch", "awaiting::serve"])
def test_an_async_fn_lasts_from_its_first_poll_to_its_last(function, level):
    program = build("awaiting.rs", f"rustc --edition 2021 -C opt-level={level}")
    if level:
        skip_for_old_rust(program, "inlines an async fn into the library's future")
    spans = spans_of(function, program)
    assert all(end - start >= 60 * MILLISECOND for start, end in spans)
    assert spans[1][0] - spans[0][0] >= 10 * MILLISECOND and spans[1][1] - spans[0][1] >= 10 * MILLISECOND


def test_a_capture_gives_the_differences_of_its_times(tmp_path):
    record(tmp_path / "capture", "in=work id", "out=work%return", command=[build("timed_work.c"), "work"])
    times = [hit["time"] for hit in script(tmp_path / "capture")]
    durations = sorted(end - start for start, end in zip(times[::2], times[1::2]))
    for words in ["work"], ["in"], ["in", "out"], ["work", "work%return"]:
        answer = json.loads(lineprobe("latency", "-i", tmp_path / "capture", *words, "--format", "json").stdout)
        assert [answer[key] for key in ("count", "p50", "p99", "max")] == [10, durations[4], durations[9], durations[9]]
        assert [span["duration"] for span in answer["slowest"]] == durations[:4:-1]


def of_capture(tmp_path, *argv, command):
    """The levels of the spans, slowest first; the unpaired hits; the messages."""
    record(tmp_path / "capture", *argv, command=command)
    result = lineprobe("latency", "-i", tmp_path / "capture", "in", "--format", "json")
    answer = json.loads(result.stdout)
    return [span["fields"]["level"] for span in answer["slowest"]], answer["unpaired"], result.stderr


@pytest.mark.parametrize("flags", [[], ["-g"], ["--call-graph", "dwarf"]], ids=str)
def test_a_capture_pairs_the_calls_that_an_exception_spared(tmp_path, flags):
    assert of_capture(tmp_path, *flags, "in=descend level", "descend%return",
                      command=[build("timed_throws.cc", "g++ -O2")])[:2] == ([4, 3, 2], 2)


@pytest.mark.parametrize("flags", [[], ["--no-bpf"]], ids=str)
def test_a_capture_tells_a_rejected_call_from_one_that_threw(tmp_path, flags):
    assert of_capture(tmp_path, *flags, "in=attempt level=number if number != 1", "attempt%return",
                      command=[build("timed_throws.cc", "g++ -O2")])[:2] == ([2], 1)
    for form in ("json", "csv", "text"):
        assert "__raw" not in lineprobe("script", "-i", tmp_path / "capture", "--format", form).stdout


@pytest.mark.parametrize("flags", [[], ["-g"], ["--call-graph", "fp"]], ids=str)
def test_a_capture_pairs_the_call_that_a_condition_chose(tmp_path, flags):
    record(tmp_path / "capture", *flags, "nest level if level == 3", "nest%return",
           command=[build("timed_work.c"), "nest", 4])
    times = [hit["time"] for hit in script(tmp_path / "capture")]
    answer = json.loads(lineprobe("latency", "-i", tmp_path / "capture", "nest", "--format", "json").stdout)
    assert (answer["count"], answer["max"]) == (1, times[4] - times[0])  # levels 0, 1 and 2 return first


def test_without_frames_a_return_that_could_be_anothers_is_unpaired(tmp_path):
    capture = perfdata.Capture()
    entry, exit = (capture.event(name, fields={}) for name in ("probe:f", "probe:f__return"))
    for event in entry, exit, entry, entry, exit:
        capture.sample(1, 0x1000, event=event)
    path = capture.write(tmp_path / "capture")
    result = lineprobe("latency", "-i", path, "f", "--format", "json")
    assert [json.loads(result.stdout)[key] for key in ("count", "unpaired")] == [1, 3]
    assert "1 returns are unpaired" in result.stderr
    events = json.loads(lineprobe("script", "-i", path, "--format", "perfetto").stdout)["traceEvents"]
    assert [event["ph"] for event in events].count("X") == 1


def synthetic(tmp_path, steps, *words):
    """Each step is a thread, a time, "begin" or "end", and perhaps a CPU; or None for a loss."""
    capture = perfdata.Capture()
    events = {name: capture.event(f"job:{name}", fields={}) for name in ("begin", "end")}
    for step in steps:
        if step:
            capture.sample(1, 0x1000, tid=step[0], time=step[1] * MILLISECOND, event=events[step[2]],
                           cpu=sum(step[3:]))
        else:
            capture.lost(2)
    path = capture.write(tmp_path / "capture")
    answer = json.loads(lineprobe("latency", "-i", path, *words, "--format", "json").stdout)
    return [span["duration"] // MILLISECOND for span in answer["slowest"]], answer["unpaired"]


def test_each_thread_pairs_by_itself(tmp_path):
    steps = [(3, 1, "end"), (1, 2, "begin"), (2, 3, "begin"), (1, 7, "end"), (2, 23, "end"), (2, 24, "begin")]
    assert synthetic(tmp_path, steps, "begin", "job:end") == ([20, 5], 2)
    assert synthetic(tmp_path, steps, "begin", "begin") == ([21], 0)


def test_no_span_crosses_a_loss(tmp_path):
    steps = [(1, 1, "begin"), None, (1, 50, "end"), (1, 60, "begin"), (1, 62, "end")]
    assert synthetic(tmp_path, steps, "begin", "end") == ([2], 2)


def test_no_span_follows_a_thread_that_outran_the_news_of_a_loss(tmp_path):
    steps = [(1, 1, "begin", 0), (1, 50, "end", 1), (1, 60, "begin", 1), (1, 62, "end", 1)]
    assert synthetic(tmp_path, steps, "begin", "end") == ([49, 2], 0)
    assert synthetic(tmp_path, [*steps, None], "begin", "end") == ([2], 2)


@pytest.mark.parametrize("words, message", [([], "a function, or two points"), (["work:2"], "has no end"),
                                            (["a", "b", "c"], "a function, or two points")], ids=str)
def test_bad_usage(words, message):
    assert message in lineprobe("latency", *words, "--", "true", status=2).stderr
