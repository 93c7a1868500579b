"""hist, latency and steps on kprobes."""
import json

import pytest

pytestmark = pytest.mark.usually_on("6.12")
DD = ["dd", "if=/dev/zero", "of=/dev/null", "bs=12345", "count=40"]


def answer(guest, *argv):
    return json.loads(guest.lineprobe(*argv, "--format", "json", "--", *DD).stdout)


def test_hist_of_a_kernel_parameter(guest):
    result = answer(guest, "hist", "--kernel", "vfs_read count if count > 12000")
    assert [result[key] for key in ("count", "min", "max")] == [40, 12345, 12345]


def test_latency_of_a_kernel_function_with_the_cost_measured(guest):
    result = answer(guest, "latency", "--kernel", "vfs_read count if count == 12345", "--slowest", "1")
    assert (result["count"], result["unpaired"], result["probe_cost_measured"]) == (40, 0, True)
    (slowest,) = result["slowest"]
    assert slowest["fields"] == {"count": 12345} and slowest["stack"][0]["sym"] == "vfs_read"


def test_steps_of_a_kernel_function(guest):
    result = guest.lineprobe("steps", "--kernel", "vfs_read ret if count == 12345 && $retval > 0", "--format", "json",
                             "--", *DD)
    calls = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(call["fields"]["retval"], call["cut"]) for call in calls] == [(12345, False)] * 40
    assert len({tuple(step["srcline"] for step in call["steps"]) for call in calls}) == 1
    assert {"ret": 12345} in [step["changed"] for step in calls[0]["steps"]]
