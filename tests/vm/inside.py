"""A pytest plugin for the live tests in a guest: it blames a kernel's taint on its test, and reports to the host."""
import json
from pathlib import Path

import pytest

TAINT = Path("/proc/sys/kernel/tainted")


def pytest_addoption(parser):
    parser.addoption("--outcomes", type=Path, help="gets a line of JSON for each test")
    parser.addoption("--one-case", action="store_true", help="runs one case of each test, by gcc -O2 if it has one")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if config.option.one_case:
        chosen = {}
        for item in sorted(items, key=lambda item: ("clang" in item.name, "O0" in item.name)):
            chosen.setdefault((item.path, item.originalname), item)
        items[:] = [item for item in items if item in chosen.values()]


@pytest.fixture(autouse=True)
def kernel_stays_untainted():
    before = TAINT.read_text()
    yield
    assert TAINT.read_text() == before


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.when == "call" or not report.passed:
        with open(item.config.option.outcomes, "a") as outcomes:
            print(json.dumps({"file": item.path.name, "test": item.name, "outcome": report.outcome,
                              "seconds": round(report.duration), "why": report.longreprtext}), file=outcomes)
