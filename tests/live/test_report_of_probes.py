"""report on recorded probes and their values."""
import pytest
from harness import line_of, record
from reporting import body, by_keys, counts, orchard, report, report_text


@pytest.fixture(scope="module")
def probed(tmp_path_factory):
    """Ten rounds of the real program: pick is called 40 times, with stacks."""
    capture = tmp_path_factory.mktemp("probed") / "capture"
    record(capture, "-g", f"p=orchard.c:{line_of('orchard.c', 'in pick')} grams fruit label",
           command=[orchard().path, 10])
    return capture


def test_a_probe_is_reported_by_function_line_and_value(probed):
    line = f"orchard.c:{line_of('orchard.c', 'in pick')}"
    whole = report(probed, "--no-children", "-s", "sym,srcline,grams")
    assert (whole["samples"], whole["lost"]) == (40, 0)
    assert list(by_keys(whole["events"][0]["rows"], "self").items()) == [
        (("pick", line, grams), 25.0) for grams in (-1, 9, 10, 100)]
    text = report_text(probed, "--stdio", "--no-children", "-g", "none", "-n", "-s", "sym,srcline,grams")
    assert "40 hits kept, 0 lost" in text
    assert body(text)[0].split() == ["25.00%", "10", "[.]", "pick", line, "-1"]


def test_fields_keep_their_types(probed):
    assert counts(probed, "-s", "p.fruit,label") == {("APPLE", "left"): 30, ("PEAR", "right"): 10}


def test_callers_keep_the_fields_of_their_hits(probed):
    shares = counts(probed, "--children", "-s", "sym,grams", figure="children")
    assert {key: share for key, share in shares.items() if key[0] in ("left", "right", "climb")} == {
        ("left", 9): 25, ("left", 10): 25, ("left", 100): 25, ("right", -1): 25, ("climb", 100): 25}


def test_the_copies_of_an_inlined_function_are_its_row(tmp_path):
    record(tmp_path / "capture", f"orchard.c:{line_of('orchard.c', 'in weigh')}", command=[orchard().path, 2])
    assert counts(tmp_path / "capture", "-s", "sym") == {"weigh": 8}
