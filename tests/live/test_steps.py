"""lineprobe steps. The lines and values that are expected follow from the test programs' source."""
import json
import re

import pytest

from harness import COMPILERS, SLOWDOWN, build, json_lines, line_of, lineprobe

MARKERS = "double", "note", "fee", "audit", "test", "complain", "refuse", "take", "agree"
NAMES = {f"ledger.c:{line_of('ledger.c', f'/* {marker} */')}": marker for marker in MARKERS}


def steps(*argv, command, compiler="gcc -O0", source="ledger.c"):
    return json_lines(lineprobe("steps", "--format", "json", *argv, "--", build(source, compiler), *command).stdout)


def path_of(call):
    return [NAMES[step["srcline"]] for step in call["steps"] if step["srcline"] in NAMES]


def values_of(call, name, depth=0):
    return [step["changed"][name] for step in call["steps"] if name in step["changed"] and step["depth"] == depth]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_call_that_failed_in_each_thread(compiler):
    calls = steps("withdraw if $retval < 0 && amount == 50", command=["spend"], compiler=compiler)
    assert sorted(call["fields"]["from"]["owner"] for call in calls) == ["north", "south"]
    for call in calls:
        assert (call["sym"], call["cut"], call["fields"]["retval"]) == ("withdraw", False, -1)
        assert call["fields"]["from"]["balance"] == 40 and values_of(call, "fee") == [5]
        assert path_of(call)[:4] == ["fee", "audit", "test", "complain"] and "take" not in path_of(call)
        times = [step["time"] for step in call["steps"]]
        assert times == sorted(times) and times[-1] <= call["duration"] and call["probe_cost"] <= call["duration"]
        assert call["probe_cost"] > 0 or SLOWDOWN > 1  # under emulation, no step is as short as a probe


@pytest.mark.parametrize("flags", [[], ["--no-bpf"]], ids=str)
@pytest.mark.parametrize("compiler", ["gcc -O0", "gcc -O2"])
def test_depth_follows_a_callee(compiler, flags):
    calls = steps("--depth", 1, *flags, "withdraw if amount == 40", command=["spend"], compiler=compiler)
    assert [path_of(call)[:5] for call in calls] == [["fee", "audit", "double", "note", "test"]] * 2
    assert {(step["sym"], step["depth"]) for step in calls[0]["steps"]} == {("withdraw", 0), ("audit", 1)}
    assert (values_of(calls[0], "fee", 1), values_of(calls[0], "doubled", 1)) == ([4], [8])


@pytest.mark.parametrize("compiler", ["gcc -O0", "clang -O2"])
def test_a_function_on_one_line_has_one_step(compiler):
    [call] = steps("twice", command=[], compiler=compiler, source="one_line.c")
    assert call["fields"] == {"number": 1, "retval": 2}
    assert [step["srcline"] for step in call["steps"]] == [f"one_line.c:{line_of('one_line.c', '2 * number')}"]


def test_arguments_narrow_the_variables():
    first = steps("--limit", 1, "withdraw from->balance if $retval == 0", command=["spend"])
    assert [[step["changed"] for step in call["steps"] if step["changed"]] for call in first] == [
        [{"balance": 95}, {"balance": 40}]]


def test_text_has_the_source_and_the_members_that_changed():
    text = lineprobe("steps", "--limit", 1, "withdraw if $retval == 0", "--", build("ledger.c", "gcc -O0"),
                     "spend").stdout
    heading, *rows = (" ".join(line.split()[2 * bool(number):]) for number, line in enumerate(text.splitlines()))
    assert re.match(r'withdraw\(from={owner="(north|south)", balance=95}, amount=50\) = 0 ledger\[\d+\] ', heading)
    assert f"{line_of('ledger.c', '/* agree */')} return 0; /* agree */ from.balance=40" in rows


def test_a_loop_is_whole_in_json_and_folds_in_text():
    (call,) = steps("sum_to", command=["sum", 1000])
    assert values_of(call, "i")[:1000] == list(range(1000)) and values_of(call, "sum")[-1] == sum(range(1000))
    text = lineprobe("steps", "sum_to", "--", build("ledger.c", "gcc -O0"), "sum", 1000).stdout
    folded = [int(line.split(", ")[1].split()[0]) for line in text.splitlines() if "more times" in line]
    assert len(text.splitlines()) < 40 and "/* rare */" in text
    assert len(folded) == 2 and sum(folded) + text.count("/* add */") == 1000


@pytest.mark.parametrize("compiler", ["gcc -O0", "clang -O2"])
def test_recursion_and_longjmp_keep_calls_apart(compiler):
    calls = steps("descend", command=["descend", 4, "jump"], compiler=compiler)
    calls = {call["fields"]["level"]: call for call in calls}
    assert sorted(calls) == [0, 1, 2, 3, 4]
    for level, call in calls.items():
        assert (call["cut"], call["duration"] is None) == (level < 2, level < 2)
        assert values_of(call, "own") == [10 * level, 10 * level + 1][:1 if level < 2 else 2]
        assert call["fields"].get("retval") == (None if level < 2 else 10 * level + 1)


def test_a_condition_on_a_call_that_never_ends_is_counted_as_undecided():
    result = lineprobe("steps", "--format", "json", "descend if $retval > 25", "--", build("ledger.c", "gcc -O0"),
                       "descend", 4, "jump")
    assert [call["fields"]["level"] for call in json_lines(result.stdout)] == [3, 4]
    assert "could not be decided for 2 calls" in result.stderr


def test_exceptions_keep_calls_apart():
    calls = steps("descend", command=[], compiler="g++ -O2", source="timed_throws.cc")
    assert {call["fields"]["level"]: call["cut"] for call in calls} == {0: True, 1: True, 2: False, 3: False, 4: False}


def test_goroutines_keep_calls_apart():
    calls = steps("--depth", 1, "main.serve", command=[], compiler="go", source="overlapping.go")
    assert [(call["fields"]["id"], call["cut"]) for call in calls] == [(0, False), (1, False), (2, False)]
    assert len({tuple(step["srcline"] for step in call["steps"]) for call in calls}) == 1
    assert [values_of(call, "depth", 1) for call in calls] == [[200]] * 3


@pytest.mark.parametrize("spec, command, compiler, source", [
    ("descend if level == 3", ["descend", 4, "jump"], "gcc -O0", "ledger.c"),
    ("descend if level != 2", ["descend", 4, "jump"], "clang -O2", "ledger.c"),
    ("descend if level % 3 == 0", [], "g++ -O2", "timed_throws.cc"),
    ("main.serve if id == 1", [], "go", "overlapping.go")], ids=str)
def test_choosing_at_the_entry_leaves_the_chosen_calls_as_they_were(spec, command, compiler, source):
    function, condition = spec.split(" if ")
    every, chosen = ([(call["fields"].get("level", call["fields"].get("id")), call["end"],
                       [step["srcline"] for step in call["steps"]])
                      for call in steps("--depth", 1, text, command=command, compiler=compiler, source=source)]
                     for text in (function, spec))
    assert chosen and chosen == [call for call in every if eval(condition, {"level": call[0], "id": call[0]})]


def test_calls_rejected_at_the_entry_stay_in_the_kernel():
    result = lineprobe("steps", "price if amount == 7", "--", build("refusing.c", "gcc -O2"), 200)
    assert "price(amount=7, " in result.stdout and int(re.search(r"(\d+) hits kept", result.stderr)[1]) < 20


def test_the_slow_call():
    slow = steps("nap if $duration > 399ms && id > 0", command=["nap"])
    assert 3 in [call["fields"]["id"] for call in slow] and all(call["duration"] > 399e6 for call in slow)
    every = steps("--slowest", 2, "nap", command=["nap"])
    assert len(every) == 2 and every[0]["duration"] >= max(400e6, every[1]["duration"])


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    capture = tmp_path_factory.mktemp("steps") / "capture"
    return capture, steps("-o", capture, "--depth", 1, "withdraw if $retval < 0", command=["spend"])


def test_a_capture_gives_the_same_calls(recorded):
    capture, calls = recorded
    assert len(calls) == 4 and json_lines(lineprobe("steps", "-i", capture, "--format", "json").stdout) == calls
    (call,) = json_lines(lineprobe("steps", "-i", capture, "--format", "json", "--depth", 0,
                                   'withdraw if amount < 50 && from->owner == "south"').stdout)
    assert call["fields"]["amount"] == 40 and path_of(call) == ["fee", "audit", "test", "complain", "refuse"]


def test_a_session_file_expects_on_steps_and_shows_them(tmp_path):
    (tmp_path / "test.probes").write_text("\n".join([
        "steps --depth 1 refused=withdraw if $retval < 0", "probe fees=audit fee", "probe audit%return",
        "hist --sum fees", "latency fees --by fee", f"run {build('ledger.c', 'gcc -O0')} spend",
        "expect refused.count == 0", "expect refused.max > 0", "expect refused.unpaired == 0"]))
    outcome = json.loads(lineprobe("run", tmp_path / "test.probes", "--format", "json", status=3).stdout)
    assert [each["passed"] for each in outcome["expectations"]] == [False, True, True]
    assert outcome["expectations"][0]["actual"] == 4
    calls, fees, times = outcome["reports"]
    assert calls.count(") = -1") == calls.count("/* double */") == 4 and "sum 28" in fees
    assert {tuple(row.split()[::len(row.split()) - 1]) for row in times.split("max  fee\n")[1].splitlines()[:2]} == {
        ("4", "5"), ("2", "4")}


def test_perfettos_slices_nest(recorded):
    events = json.loads(lineprobe("steps", "-i", recorded[0], "--format", "perfetto").stdout)["traceEvents"]
    slices = [(event["tid"], round(event["ts"] * 1000), round(event["ts"] * 1000) + round(event["dur"] * 1000),
               event["name"]) for event in events if event["ph"] == "X"]

    def around(inner):
        return [NAMES.get(name, name) for tid, start, end, name in slices
                if tid == inner[0] and start <= inner[1] and inner[2] <= end]

    notes = [one for one in slices if NAMES.get(one[3]) == "note"]
    assert [around(note) for note in notes] == [["withdraw", "audit", "audit", "note"]] * 4


def test_a_long_call_keeps_its_first_and_last_steps_thorough():
    (call,) = steps("-m", "128M", "sum_to", command=["sum", 120000])
    assert call["cut"] and call["omitted"] == sum(step.get("omitted_before", 0) for step in call["steps"]) > 0
    assert {0, 119999} <= set(values_of(call, "i")) and call["fields"]["retval"] == sum(range(120000))


@pytest.mark.parametrize("words, status, message", [
    ([], 2, "no function to follow"), (["withdraw:2"], 2, "takes a function"),
    (["withdraw if fees > 1"], 1, "no variable 'fees'"), (["nap if $retval"], 1, "returns nothing"),
    (["nap if $duration > 1s || sink"], 1, "cannot be decided from what is recorded"),
], ids=str)
def test_bad_usage(words, status, message):
    assert message in lineprobe("steps", *words, "--", build("ledger.c", "gcc -O0"), "nap", status=status).stderr
