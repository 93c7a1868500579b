"""At a return, a parameter is what it was on entry, and memory is read as it is then."""
import pytest
from harness import build, lineprobe, trace

SOURCE = "values/results.cc"


def fields(program, *flags, **specs):
    hits, _ = trace(*flags, *(f"{name}={spec}" for name, spec in specs.items()), command=[program])
    return {name: [list(hit["fields"].values()) for hit in hits if hit["event"] == name] for name in specs}


@pytest.mark.parametrize("compiler", ["g++ -O0", "g++ -O2", "clang++ -O2"])
def test_memory_is_read_at_the_return(compiler):
    assert fields(
        build(SOURCE, compiler),
        stored="split%return whole *rest *bounds calls",
        before="split%return $entry(*rest) $entry(*bounds) $entry(calls) $entry(bounds)->high",
        chosen="split%return whole if *rest == 7 && $entry(*rest) == 2",
        text="fill%return buffer $entry(buffer) text buffer[at]",
        nested="descend%return depth *mine",
        by_value="put%return *by_value.next owned",
    ) == {
        "stored": [[42, 2, {"low": 41, "high": 43}, 1], [77, 7, {"low": 76, "high": 78}, 2]],
        "before": [[-1, {"low": 0, "high": 0}, 0, 43], [2, {"low": 41, "high": 43}, 1, 78]],
        "chosen": [[77]],
        "text": [["new", "old", "new", ord("e")]],
        "nested": [[0, 0], [1, 100], [2, 200]],
        "by_value": [[20, "x" * 20]],
    }


def test_with_stacks():
    assert fields(build(SOURCE, "g++ -O2"), "-g", it="split%return *rest") == {"it": [[2], [7]]}


def test_a_pointer_into_a_stack_that_go_has_moved():
    program = build("values/moved_stack.go", "go")
    assert fields(program, it="main.total%return depth *out") == {"it": [[1, 1], [100, 5050]]}


def test_without_bpf_only_the_entry_can_be_read():
    program = build(SOURCE, "g++ -O2")
    assert fields(program, "--no-bpf", it="split%return $entry(*rest) $entry(calls)") == {"it": [[-1, 0], [2, 1]]}
    assert "$entry(*rest)" in lineprobe("trace", "--no-bpf", "split%return *rest", "--", program, status=1).stderr


@pytest.mark.parametrize("spec, message", [("split $entry(whole)", "only at a return"),
                                           ("split%return $entry($retval)", "no $retval yet")])
def test_mistakes(spec, message):
    assert message in lineprobe("probe", "-x", build(SOURCE, "g++ -O2"), "-D", spec, status=2).stderr
