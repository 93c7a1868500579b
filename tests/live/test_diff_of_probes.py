"""diff on recorded probes."""
from harness import line_of, lineprobe, record
from reporting import body, changes, diff, orchard


def test_halved_hits_show_as_such_on_any_key(tmp_path):
    for rounds in 10, 5:
        record(tmp_path / "perf.data", "pick fruit", command=[orchard().path, rounds])
    text = lineprobe("diff", "-s", "fruit", cwd=tmp_path).stdout
    assert [line.split() for line in body(text)] == [["30", "15", "-15", "-50.00%", "75.00%", "75.00%", "APPLE"],
                                                     ["10", "5", "-5", "-50.00%", "25.00%", "25.00%", "PEAR"]]
    assert "40 hits kept, 0 lost" in text and "20 hits kept, 0 lost" in text


def test_probes_and_lines_match_across_a_rebuild(tmp_path, rebuilt):
    lines = [line_of("orchard.c", marker) for marker in ("in pick", "in weigh")]
    record(tmp_path / "old", *(f"orchard.c:{line}" for line in lines), command=[orchard().path, 1])
    record(tmp_path / "new", *(f"orchard.c:{line + 7}" for line in reversed(lines)), command=[rebuilt, 2])
    events = diff(tmp_path / "old", tmp_path / "new", "-s", "sym,srcline")["events"]
    assert sorted(item for event in events for item in changes(event).items()) == [
        (("pick", f"orchard.c:{lines[0] + 7}"), (4, 8)), (("weigh", f"orchard.c:{lines[1] + 7}"), (4, 8))]
