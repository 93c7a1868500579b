"""BPF as Linux 5.10 has it: no program sleeps, and there is no bpf_loop(). tests/vm runs the real one."""
import pytest
import test_contents
from harness import build, lineprobe, trace

COLD = ("cold_pages.c", "gcc -O0 -D_GNU_SOURCE")


@pytest.fixture(autouse=True)
def as_on_5_10(monkeypatch):
    monkeypatch.setenv("LINEPROBE_WITHOUT", "sleepable-bpf,bpf-loop,uprobe-addresses,uprobe-links,lost-counts")


def test_a_page_that_is_not_in_memory_gives_no_wrong_value():
    (hit,), _ = trace("look a=global.number b=*number text c=table[i] i", command=[build(*COLD)])
    assert hit["fields"]["i"] == 1 and hit["fields"]["c"] is None
    for name, value in {"a": 41, "b": 42, "text": "text", "c": 44}.items():
        assert hit["fields"][name] == value or hit["fields"][name] is None and "Linux 6.0" in hit["unavailable"][name]


def test_nor_a_condition_that_is_silently_false():
    said = lineprobe("trace", "look if table[i] == 44", "--", build(*COLD)).stderr
    assert "could not be decided for 1 hit" in said and "Linux 6.0" in said


def test_strings_are_compared_in_the_kernel():
    hits, _ = trace("--conditions", "bpf", 'visit%return r=$retval if names[$retval - 1] ~ "f*[er]"',
                    command=[build("computed_loads.c", "gcc -O2 -D_GNU_SOURCE")])
    assert [hit["fields"]["r"] for hit in hits] == [5, 6] * 3


def test_containers_are_walked():
    hits, printed = test_contents.hits_of.__wrapped__("library.cc", test_contents.CXX[0], "show=show value")
    test_contents.assert_shown(hits["show"], printed)
