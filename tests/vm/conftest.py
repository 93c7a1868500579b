"""Each kernel boots once. A test that takes `guest` runs on every one of them; `-k 6.1.x` picks one."""
import pytest

from kernels import SERIES, Kernel
from machine import Guest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: "lockdown" in item.name)  # nothing can be probed after it


# Each kernel's tests go to one worker, so that the kernels run side by side.
@pytest.fixture(scope="session", params=[pytest.param(series, id=f"{series}.x", marks=pytest.mark.xdist_group(series))
                                         for series in SERIES])
def booted_guest(request, tmp_path_factory):
    with Guest(Kernel(request.param), tmp_path_factory.getbasetemp()) as running:
        yield running


@pytest.fixture
def guest(booted_guest):
    """The running guest, in which tmp_path is writable. A test that leaves a probe behind fails."""
    yield booted_guest
    left = booted_guest.shell("""
        tee /tmp/left </sys/kernel/tracing/dynamic_events
        while read -r event rest; do echo "-:${event#*:}" >>/sys/kernel/tracing/dynamic_events; done </tmp/left
        """, status=None)
    assert left.stdout == ""
