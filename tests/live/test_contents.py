"""Containers, dynamic types and --deref, against what the programs print through their libraries' own iterators."""
import functools
import os
import tempfile
from pathlib import Path

import pytest

from harness import STACK, build, json_lines, line_of, lineprobe, record, run, script, trace

CXX = ["g++ -std=c++17 -O0", "clang++ -std=c++17 -O0 -stdlib=libc++ -fstandalone-debug"]
if os.environ.get("EVERY_BUILD"):
    CXX += ["g++ -std=c++20 -O2", "clang++ -std=c++20 -O2 -stdlib=libc++", "clang++ -std=c++17 -O2"]
RUST = "rustc --edition=2021"
UNSOUND = "the container is corrupt or being changed"


@functools.cache
def hits_of(source, compiler, *specs):
    """Each probe's hits, and the values that the program printed."""
    program = build(f"contents/{source}", compiler)
    hits, output = trace(*specs, command=[program])
    by_event = {}
    for hit in hits:
        by_event.setdefault(hit["event"], []).append(hit)
    return by_event, json_lines(output)


def fields(hits):
    return [hit["fields"] for hit in hits]


def assert_shown(hits, printed, order=lambda value: value):
    assert [order(hit["fields"]["value"]) for hit in hits] == [order(value) for value in printed]
    assert not any("cut" in hit or "unavailable" in hit for hit in hits)


def cxx(compiler):
    return hits_of(
        "library.cc", compiler, "show=show value",
        'keys=ask a=stock.ordered["nuts"] b=stock.ordered[word] c=stock.ordered[name] y=stock.hashed["home"].y '
        'd=stock.falling[number] e=stock.scattered[number] f=stock.rising[number] g=stock.nested["odd"][2]',
        "positions=ask stock.tags[1] stock.queue[1400] stock.chain[number] stock.single[1] stock.bits[129] "
        "stock.pile stock.title stock.prices[Grade::fine]",
        "sizes=ask a=stock.rising.size() b=stock.queue.size() c=stock.single.size() d=stock.bits.size() "
        "e=stock.hashed.empty()",
        'found=ask number if stock.ordered[name] == 2 && stock.either == "text"', "large=ask stock.rising stock.tags")


@pytest.mark.parametrize("compiler", CXX)
def test_cxx_containers(compiler):
    hits, printed = cxx(compiler)
    assert len(printed) > 40
    assert_shown(hits["show"], printed)


@pytest.mark.parametrize("compiler", CXX)
def test_cxx_keys_positions_and_sizes(compiler):
    hits, _ = cxx(compiler)
    square_of_2 = next(i * i for i in range(100) if i * 37 % 211 - 100 == 2)
    assert fields(hits["keys"]) == [
        {"a": 75, "b": 75, "c": 40, "y": 1.5, "d": 1, "e": 1, "f": None, "g": 5},
        {"a": 75, "b": None, "c": 2, "y": 1.5, "d": square_of_2, "e": square_of_2, "f": 1, "g": 5}]
    assert [hit["unavailable"] for hit in hits["keys"]] == [{"f": "no such key"}, {"b": "no such key"}]
    assert fields(hits["positions"]) == [
        {"tags": "sale", "queue": 1400 * 37 % 211 - 100, "chain": chain, "single": 9, "bits": True, "pile": [1, 2],
         "title": "café 🥝", "prices": 12} for chain in (None, 7)]
    assert fields(hits["sizes"]) == [{"a": 100000, "b": 1500, "c": 2, "d": 131, "e": False}] * 2
    assert fields(hits["found"]) == [{"number": 2}]
    assert hits["large"][0]["fields"] == {"rising": [[2 * i, i] for i in range(-50000, -50000 + 256)],
                                          "tags": ["new", "sale"]}
    assert hits["large"][0]["cut"] == ["rising"]


@pytest.mark.parametrize("compiler", [compiler for compiler in CXX if "-O0" in compiler])
def test_derived_classes_lambdas_and_returns(compiler):
    source = "contents/classes.cc"
    hits, _ = hits_of(
        "classes.cc", compiler, "--deref", "1", "charge *v v->axles", "park all",
        'back=restock%return $retval taken lent before=$entry(lent) n=lent["nuts"]',
        f"add=classes.cc:{line_of(source, '// adding')} total scale own=this->total")
    lorry = {"policy": 555, "plate": 1, "axles": 5}
    vehicles = [{"plate": 9}, lorry, {**lorry, "tanks": [10, 20]}, {"plate": 0, "days": 3}, {"plate": 0, "load": 8},
                {"plate": 0, "cc": 49}]
    assert fields(hits["charge"]) == [{"v": vehicle, "axles": vehicle.get("axles")} for vehicle in vehicles]
    assert fields(hits["park"]) == [{"all": vehicles}]
    assert fields(hits["back"]) == [
        {"retval": [75, 2], "taken": {"nuts": 75}, "lent": {"nuts": 75}, "before": {"old": 1}, "n": 75}]
    assert fields(hits["add"]) == [{"total": 30, "scale": 10, "own": 30}]


def test_rust():
    hits, printed = hits_of(
        "library.rs", RUST, "show=library::show value", "shapes=library::measure shape all shape.side",
        'keys=library::ask a=stock.hashed["bolts"] b=stock.hashed[word] c=stock.ordered[number] d=stock.ring[4] '
        "e=stock.ordered.len() stock.bytes:string stock.note",
        'found=library::ask number if stock.hashed[word] > 70 && stock.note == "fragile" && stock.bytes ~ "GET*"')
    assert len(printed) > 30
    assert_shown(hits["show"], printed)
    everything = [{"width": 2, "depth": 5}, {"side": 4}]
    assert fields(hits["shapes"]) == [{"shape": {"side": 3}, "all": everything, "side": 3},
                                      {"shape": everything[0], "all": everything, "side": None}]
    assert fields(hits["keys"]) == [{"a": 40, "b": b, "c": c, "d": 9, "e": 300, "bytes": "GET /", "note": "fragile"}
                                    for b, c in [(75, 250), (None, None)]]
    assert fields(hits["found"]) == [{"number": 400}]


def pairs_sorted(value):
    """Go goes through a map in an order of its own each time."""
    is_pairs = isinstance(value, list) and all(isinstance(item, list) for item in value)
    return sorted(value, key=str) if is_pairs else value


def test_go():
    hits, printed = hits_of(
        "library.go", "go", "show=main.show value=s.held", "errors=main.fail err",
        'keys=main.ask a=s.prices["bolts"] b=s.prices[word] s.rooms[number].x n=s.rooms.len() s.name s.line:string '
        "s.none s.hook", 'full=main.fail if err ~ "*space left"', "results=main.divide%return rest quotient",
        "filled=main.fill%return row table before=$entry(row)")
    assert len(printed) > 130
    assert_shown(hits["show"], printed, pairs_sorted)
    assert [hit["err"] for hit in fields(hits["errors"])] == [
        None, "no space left", "saving: no space left", {"Op": "open", "Path": "/no/such/file", "Err": 2}]
    assert fields(hits["keys"]) == [{"a": 40, "b": b, "x": x, "n": 2000, "name": "ines", "line": "GET /", "none": None,
                                     "hook": "main.show"} for b, x in [(75, 1500), (None, None)]]
    assert len(hits["full"]) == 2
    assert fields(hits["results"]) == [{"rest": 5, "quotient": 6}]
    assert fields(hits["filled"]) == [{"row": [0, 4], "table": [[5, 25]], "before": [0, 0]}]


def test_text_and_hist():
    program = build("contents/library.go", "go")
    text = lineprobe("trace", "main.ask s.line s.none", "main.fail err", "main.show s.held", "--", program).stdout
    for shown in ('line=b"GET /" none=null', 'err=*io/fs.PathError{Op="open"', "held={0: 0}", 'held={"set": {}}'):
        assert shown in text
    counted = lineprobe("hist", "main.fail err", "--", program).stdout
    assert '"saving: no space left"' in counted


def graph(*argv):
    (hit,), _ = trace(*argv, command=[build("contents/graph.c")])
    return hit


def test_deref_follows_pointers_and_ends_at_cycles():
    request = graph("--deref", "16", "serve r")["fields"]["r"]
    host = request.pop("headers")
    assert request.pop("self").startswith(STACK)
    assert request == {"id": 7, "missing": None, "wild": None, "opaque": "0x20", "release": "discard", "weight": -2.5,
                       "title": "café"}
    accept, cookie = host["next"], host["next"]["next"]
    assert (host["name"], host["previous"], accept["name"], cookie["name"]) == ("host", None, "accept", "cookie")
    assert accept["previous"] == cookie["next"] != cookie["previous"] and cookie["next"].startswith(STACK)

    shallow = graph("--deref", "2", "serve r")["fields"]["r"]["headers"]
    assert shallow["name"] == "host" and shallow["next"].startswith(STACK)
    assert graph("serve r")["fields"]["r"].startswith(STACK)


@pytest.mark.parametrize("flags, least, most", [
    ([], 256, 256), (["--max-elements", "10"], 10, 10), (["--max-elements", "1000"], 1000, 1000),
    (["--max-elements", "3000"], 2500, 2999), (["--max-elements", "3000", "--max-bytes", "20000"], 3000, 3000)])
def test_limits_cut_and_say_so(flags, least, most):
    hit = graph(*flags, "serve numbers r->id")
    numbers = hit["fields"]["numbers"]
    assert least <= len(numbers) <= most and numbers == [-i for i in range(len(numbers))]
    assert hit.get("cut") == (["numbers"] if most < 3000 else None) and hit["fields"]["id"] == 7


def test_depth_and_room_are_shared_and_bounded():
    program = build("contents/library.cc", CXX[0])
    hits, _ = trace("--max-depth", "1", "--max-bytes", "400", "ask stock.rising stock.nested stock.tags",
                    command=[program])
    shown = hits[0]["fields"]
    assert 10 < len(shown["rising"]) < 30 and shown["tags"] == ["new", "sale"]
    assert shown["nested"] == {"odd": []} and hits[0]["cut"] == ["rising", "nested"]
    assert "from 0 to 16" in lineprobe("trace", "--deref", "17", "ask", "--", program, status=2).stderr


def test_without_bpf_a_map_is_refused_by_name():
    program = build("contents/library.cc", CXX[0])
    refused = lineprobe("trace", "--no-bpf", "ask stock.ordered", "--", program, status=1)
    assert "only BPF can fetch 'stock.ordered'" in refused.stderr
    hits, _ = trace("--no-bpf", "ask stock.either n=stock.ordered.size()", command=[program])
    assert fields(hits) == [{"either": "text", "n": 3}] * 2


def keys_of(container):
    """Each entry must be one that the program made."""
    assert all(item[1] == -item[0] for item in container if isinstance(item, list))
    return [item[0] if isinstance(item, list) else item for item in container]


@pytest.mark.parametrize("compiler", CXX[:2])
def test_damaged_and_changing_containers_invent_nothing(compiler):
    program = build("contents/damaged.cc", compiler + " -pthread")
    members = "value.ring value.chain value.tree value.table"
    hits, _ = trace("--max-elements", "5", f"few=damaged {members}", f"changing {members}", "reversed value",
                    command=[program])
    whole, _ = trace(f"all=damaged {members}", command=[program])
    made = set(range(1000, 1007))
    assert [set(keys_of(container)) for container in whole[0]["fields"].values()] == [made] * 4
    assert {name for hit in whole for name, why in hit.get("unavailable", {}).items() if why == UNSOUND} == {
        "ring", "chain", "tree", "table"}
    for hit in hits + whole:
        for name, container in hit["fields"].items():
            keys = keys_of(container or [])
            assert len(set(keys)) == len(keys), hit
            assert set(keys) <= made or hit["event"] == "changing" and min(keys) >= 1000, hit
            if hit["event"] == "all" and container is not None and name != "chain":  # which keeps no count
                assert set(keys) == made, hit
    assert hits[[hit["event"] for hit in hits].index("reversed")]["unavailable"] == {"value": UNSOUND}


def test_perf_reads_a_capture_with_containers():
    program = build("contents/library.cc", CXX[0])
    with tempfile.TemporaryDirectory() as folder:
        capture = Path(folder) / "capture"
        record(capture, "-g", "ask stock.tags number", command=[program])
        assert fields(script(capture)) == [{"tags": ["new", "sale"], "number": number} for number in (-63, 2)]
        assert run("perf", "script", "-i", capture).stdout.count(" bytes> number=") == 2
