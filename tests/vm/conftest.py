"""
Each kernel boots once. A test that takes `guest` runs on every one of them; `-k 6.1.x` picks one.

A test that needs no debug files or modules of the kernel has the mark any_kernel; the others are left out where Debian
has none. Those with the mark matrix take long, and run only with --matrix. To save time, those with the mark
usually_on(SERIES) run on the other kernels only with --matrix, or when that series is not booted.
"""
import collections
import re

import pytest

from kernels import SERIES, Kernel
from machine import Guest


def pytest_addoption(parser):
    parser.addoption("--kernels", type=str.split, default=" ".join(SERIES),
                     help="the series to boot, with blanks between")
    parser.addoption("--matrix", action="store_true", help="also run the live tests and the sweeps in each guest")
    parser.addoption("--live", default="", help="picks among those live tests, as -k does")
    parser.addoption("--one-case", action="store_true", help="runs only one case of each of them")


def pytest_terminal_summary(terminalreporter):
    counts = collections.defaultdict(collections.Counter)
    for report in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        for release, outcomes in (value for name, value in report.user_properties if name == "live"):
            counts[release].update(dict(outcomes) if report.when == "call" else {})
    for release, outcomes in counts.items():
        terminalreporter.line(f"live tests on {release}: " + ", ".join(f"{n} {name}" for name, n in outcomes.items()))


def pytest_configure(config):
    config.addinivalue_line("markers", "any_kernel: needs no debug files or modules")
    config.addinivalue_line("markers", "matrix: runs only with --matrix")
    config.addinivalue_line("markers", "usually_on(series): runs on other kernels only with --matrix")


# Each kernel's tests go to one worker, so that the kernels run side by side.
# pytest keeps a guest only while its parameter is the very same object, so no series is copied here.
def pytest_generate_tests(metafunc):
    if "booted_guest" in metafunc.fixturenames:
        kernels = [pytest.param(series, id=f"{series}.x", marks=pytest.mark.xdist_group(series))
                   for series in metafunc.config.option.kernels]
        metafunc.parametrize("booted_guest", kernels, indirect=True, scope="session")


def series_of(item):
    return item.callspec.params["booted_guest"] if "booted_guest" in item.fixturenames else ""


def is_left_to_another_kernel(item):
    mark = item.get_closest_marker("usually_on")
    return mark and mark.args[0] != series_of(item) and mark.args[0] in item.config.option.kernels


def applies(item):
    if not item.config.option.matrix and (item.get_closest_marker("matrix") or is_left_to_another_kernel(item)):
        return False
    return not series_of(item) or item.get_closest_marker("any_kernel") or Kernel(series_of(item)).vmlinux.exists()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not applies(item)])
    # Nothing can be probed after lockdown.
    items[:] = sorted(filter(applies, items), key=lambda item: (series_of(item), "lockdown" in item.name))


@pytest.fixture(scope="session")
def booted_guest(request, tmp_path_factory):
    with_tools = any(re.search("test_live|trace_cmd|perf_reads", item.name) for item in request.session.items)
    with Guest(Kernel(request.param), tmp_path_factory.getbasetemp(), with_tools) as running:
        yield running


@pytest.fixture
def guest(booted_guest):
    """The running guest, in which tmp_path is writable. A test fails if it leaves a probe or upsets the kernel."""
    yield booted_guest
    left = booted_guest.shell("""
        tee /tmp/left </sys/kernel/tracing/dynamic_events
        while read -r event rest; do echo "-:${event#*:}" >>/sys/kernel/tracing/dynamic_events; done </tmp/left
        """, status=None)
    assert booted_guest.new_complaints() == ""
    assert left.stdout == ""
