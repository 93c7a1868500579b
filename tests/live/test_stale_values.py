"""A value that the code shows to be out of date is withheld, and one like it that is not is still shown."""
import functools
import os
import sys

import pytest

from harness import PROGRAMS, ROOT, build, run
from test_values import at, column, fields_by_probe

STALE = "values/stale.c"
LINES = {"in a register": "position", "never stored again": "left", "filled by a callee": "got",
         "read again": "got", "clamped": "got",
         "before any store": "later either point", "a new round": "fresh",
         "all stored": "fresh later either point", "narrowed": "eighth rest third", "after padding": "a",
         "a library may still read it": "parsed"}
TRUTHS = {"in a register": [{"position": 9}, {"position": 13}, {"position": 18}],
          "never stored again": [{"left": 119}, {"left": 356}, {"left": 1067}],
          "filled by a callee": [{"got": 40}], "read again": [{"got": 40}], "clamped": [{"got": 10}],
          "a library may still read it": [{"parsed": 300}],
          "before any store": [{"later": None, "either": None, "point": None}], "a new round": [{"fresh": None}] * 2,
          "all stored": [{"fresh": fresh, "later": 6, "either": 2, "point": {"x": 1, "y": 1}} for fresh in (6, 7)],
          "narrowed": [{"eighth": 1327, "rest": 2, "third": 237}, {"eighth": 12, "rest": 2, "third": 0}],
          "after padding": [{"a": 78}]}


@functools.cache
def shown(compiler):
    specs = {f"line{i}": at(STALE, f"/* {marker} */") + " $vars" for i, marker in enumerate(LINES)}
    hits, _ = fields_by_probe(build(STALE, compiler), specs)
    return {marker: [{name: hit[name] for name in names.split()} for hit in hits[f"line{i}"]]
            for i, (marker, names) in enumerate(LINES.items())}


@pytest.mark.parametrize("compiler", ["gcc -O0", "clang -O0"])
def test_without_optimisation_just_the_unassigned_are_withheld(compiler):
    assert shown(compiler) == TRUTHS


@pytest.mark.parametrize("marker", [marker for marker in LINES if marker not in ("before any store", "a new round")])
def test_optimised_values_are_right_or_withheld(marker):
    hits = shown("gcc -O2")[marker]
    assert len(hits) == len(TRUTHS[marker])
    for hit, truth in zip(hits, TRUTHS[marker]):
        assert hit == {name: None if hit[name] is None else value for name, value in truth.items()}


def test_values_that_are_up_to_date_are_still_shown():
    hits = shown("gcc -O2")
    for marker in "filled by a callee", "read again", "a library may still read it", "after padding":
        assert hits[marker] == TRUTHS[marker]
    assert hits["narrowed"][0]["third"] == 237 and hits["narrowed"][1] == TRUTHS["narrowed"][1]


@pytest.mark.parametrize("compiler", ["gcc -O2", "clang -O2"])
def test_a_parameter_at_the_entry_never_has_its_next_value(compiler):
    hits, _ = fields_by_probe(build("values/reassigned.c", compiler), {
        "constant": "to_constant $params", "each": "to_each_other $params"})
    assert hits["constant"] in ([{"a": 11, "b": 2}], [{"a": None, "b": 2}])
    assert hits["each"] in ([{"a": 21, "b": 3}], [{"a": 21, "b": None}])


def test_an_async_methods_self_does_not_outlive_its_poll():
    source = "values/polled.rs"
    hits, _ = fields_by_probe(build(source, "rustc --edition 2021"), {
        "before": at(source, "before the wait") + " $vars", "after": at(source, "after the wait") + " $vars"})
    assert column(hits["before"], "self") == [{"stock": 50}]
    (after,) = hits["after"]
    assert after["self"] in (None, {"stock": 50}) and (after["count"], after["left"], after["twice"]) == (3, 47, 94)


def test_an_assignment_that_was_put_off_is_not_shown_undone(tmp_path):
    source = "values/moved.go"
    run("go", "build", "-o", tmp_path / "moved", PROGRAMS / source, env={**os.environ, "CGO_ENABLED": "0"})
    hits, _ = fields_by_probe(tmp_path / "moved", {"added": at(source, "// added") + " $vars"})
    assert column(hits["added"], "total") in ([7, 9], [None, None]) and column(hits["added"], "n") == [2, 2]


def test_a_sample_of_real_code_stays_accurate_thorough():
    """One wrong variable is 0.5% of so small a sample, hence the bound. gdb has 3.6% and 4.9%."""
    run(sys.executable, ROOT / "tests/measure/values.py", "--workload=hashes", "--workload=branchy", "--lines=60",
        "--compiler=gcc -O2", "--compiler=clang -O2", "--most-wrong=0.02", timeout=600)
