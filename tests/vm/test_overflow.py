"""No hit outgrows the kernel's buffer. One that did would taint the kernel, so this runs only in a guest."""
import pytest
from harness import build

pytestmark = pytest.mark.any_kernel
LONGEST = "x" * 4094


def assert_kernel_is_clean(guest):
    assert guest.shell("dmesg | grep -c WARNING; cat /proc/sys/kernel/tainted").stdout.split() == ["0", "0"]


@pytest.mark.parametrize("flags", [[], ["--no-bpf"]], ids=["bpf", "tracefs"])
def test_uprobes(guest, flags):
    hits = guest.trace(*flags, "mix a->shade b->shade c->shade", "send_text head parts:string[6] tail",
                       command=[build("values/edges.cc", "g++ -O2 -std=c++20")])
    assert hits[0]["fields"] == {"shade": -1, "shade_2": -1, "shade_3": -1}
    assert [hit["fields"]["tail"] for hit in hits[1:]] == ["end"] * 6
    assert_kernel_is_clean(guest)


@pytest.mark.parametrize("flags", [[], ["--no-bpf"]], ids=["bpf", "tracefs"])
def test_kprobes(guest, flags):
    if guest.kernel.series == "5.10":
        pytest.skip("its do_linkat copies the names itself")
    function = guest.shell("grep -Eo -m1 ' (do|filename)_linkat$' /proc/kallsyms").stdout.strip()
    (hit,) = guest.trace(*flags, "--kernel", f"{function} a=old->name b=new->name",
                         command=["sh", "-c", f"link {LONGEST} {LONGEST} 2>/dev/null; true"], debug_files=False)
    assert hit["fields"] == {"a": LONGEST, "b": "x" * 512 + "..." if flags else LONGEST}
    assert_kernel_is_clean(guest)
