"""Values in the kernel, where a failed read leaves old bytes in the record and a return has its own stack pointer."""
import pytest

from harness import ARGS

pytestmark = pytest.mark.usually_on("6.1")


def test_bad_pointers_are_null_and_parameters_reach_the_return(guest):
    hits = guest.trace(
        "--kernel",
        "read=vfs_read count size=file->f_inode->i_size name=file->f_path.dentry->d_name.name:string "
        f"private=file->private_data:u8[4] wild=+0(+0({ARGS[2]})):u64 text=+0(+0({ARGS[2]})):string file->f_path "
        "file->f_path.mnt file->f_path.dentry "
        "init_task.comm address=&init_task self=init_task.group_leader if count == 1234",
        "done=vfs_read%return $retval count file->f_inode->i_rdev if count == 1234",
        command=["dd", "if=/dev/zero", "of=/dev/null", "bs=1234", "count=3"])
    reads = [hit["fields"] for hit in hits if hit["event"] == "read"]
    assert len(reads) == 3
    for read in reads:
        assert read.pop("address") == read.pop("self")
        assert read.pop("f_path") == {"mnt": read.pop("mnt"), "dentry": read.pop("dentry")}
        assert read == {"count": 1234, "size": 0, "name": "zero", "private": None, "wild": None, "text": None,
                        "comm": "swapper/0"}
    zero_device = 1 << 20 | 5
    assert [hit["fields"] for hit in hits if hit["event"] == "done"] == [
        {"retval": 1234, "count": 1234, "i_rdev": zero_device}] * 3


def test_a_per_cpu_variable_is_that_of_the_cpu_that_was_hit(guest):
    read = "taskset {} dd if=/dev/zero of=/dev/null bs=1235 count=1"
    hits = guest.trace("--kernel", "vfs_read runqueues.cpu runqueues.curr->comm if count == 1235",
                       command=["sh", "-c", f"{read.format(1)}; {read.format(2)}"])
    assert [hit["fields"] for hit in hits] == [{"cpu": cpu, "comm": "dd"} for cpu in (0, 1)]
