"""Values from the entry of a call, when hits of a real capture are lost."""
import os
import re
import struct

import pytest

import perfdata
from harness import build, lineprobe, script


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two processors")
def test_a_thread_that_outruns_the_news_of_a_loss_gets_no_earlier_calls_entry(tmp_path):
    stream = lineprobe("record", "-o", "-", "travel%return ticket", "--", build("migrating.c", "gcc -O0"), text=False,
                       errors=None).stdout
    (tmp_path / "whole").write_bytes(stream)
    assert [hit["fields"]["ticket"] for hit in script(tmp_path / "whole")] == [1, 2, 3]

    header = struct.pack("IH", perfdata.SAMPLE, perfdata.USER)
    pid = struct.pack("I", script(tmp_path / "whole")[0]["pid"])
    samples = [found.start() for found in re.finditer(re.escape(header) + b".{18}" + re.escape(pid), stream, re.S)]
    assert len(samples) == 6
    samples.sort(key=lambda start: struct.unpack_from("Q", stream, start + 32))  # by time
    event, _, thread, time, cpu = struct.unpack_from("5Q", stream, samples[4] + 8)
    loss = struct.pack("IHH6Q", perfdata.LOST, 0, 56, event, 2, thread, time - 1, cpu, event)
    damaged = bytearray(stream)
    for lost in samples[1:3]:  # the first return and the second entry
        damaged[lost] = 5  # a THROTTLE record, which readers pass over
    (tmp_path / "lossy").write_bytes(damaged[:samples[4]] + loss + damaged[samples[4]:])
    second, third = (hit["fields"]["ticket"] for hit in script(tmp_path / "lossy"))
    assert second is None and third in (None, 3)
