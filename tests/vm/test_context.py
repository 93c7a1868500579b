"""$within, $caller, $duration, casts and errno on Debian's kernels, whose verifiers and kprobes differ."""
from harness import build


def test_context_on_kprobes(guest):
    hits = guest.trace("--kernel",
                       "checked=rw_verify_area read_write $caller if count == 13 && $within(vfs_write)",
                       "timed=vfs_read%return $duration "
                       f"name=((struct dentry *)file->f_path.dentry)->{guest.kernel.dentry_name}:string "
                       "if $retval == 13 && $duration > 0 && $pid == $tid",
                       command=["dd", "if=/dev/zero", "of=/dev/null", "bs=13", "count=5"], debug_files=False)
    checked, timed = ([hit["fields"] for hit in hits if hit["event"] == name] for name in ("checked", "timed"))
    assert checked == [{"read_write": 1, "caller": "vfs_write"}] * 5
    assert [hit["name"] for hit in timed] == ["zero"] * 5 and all(hit["duration"] > 0 for hit in timed)


def test_context_on_uprobes(guest):
    hits = guest.trace('leaf inside errno if $within(handle) && $caller == "tail"',
                       command=[build("context/nest.cc", "g++ -O2 -pthread")], debug_files=False)
    assert [hit["fields"]["inside"] for hit in hits] == [1] * 6
    assert None not in [hit["fields"]["errno"] for hit in hits]
