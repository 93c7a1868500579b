"""The machine that walks containers, before the verifiers of Debian's kernels."""
from harness import build


def test_uprobes_walk_and_search_containers(guest):
    hits = guest.trace('main.ask s.prices s.rooms[number].x s.line if s.prices[word] > 70',
                       command=[build("contents/library.go", "go")])
    assert [hit["fields"] for hit in hits] == [{"prices": {"nuts": 75, "bolts": 40}, "x": 1500, "line": list(b"GET /")}]
    (hit,) = guest.trace("--deref", "2", "serve r", command=[build("contents/graph.c")])
    assert hit["fields"]["r"]["headers"]["name"] == "host"
