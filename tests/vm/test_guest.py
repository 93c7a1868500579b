"""The guest is what the other tests take it for."""
import pytest


@pytest.mark.any_kernel
def test_it_runs_the_kernel_of_its_series(guest):
    assert guest.run("uname", "-r").stdout.startswith(f"{guest.kernel.series}.")


def test_debug_files_can_be_hidden(guest):
    vmlinux = f"/usr/lib/debug/boot/vmlinux-{guest.kernel.release}"
    guest.run("test", "-f", vmlinux, debug_files=False, status=1)
    guest.run("test", "-f", vmlinux)


@pytest.mark.any_kernel
def test_a_kernel_warning_is_noticed(guest):
    guest.shell("echo 'WARNING: this line is from a test' >/dev/kmsg")
    assert "from a test" in guest.new_complaints()
