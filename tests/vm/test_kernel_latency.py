"""hist and latency on kprobes."""
import json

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
