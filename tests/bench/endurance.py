"""endurance.py MINUTES [PAUSE_MICROSECONDS]: the memory of trace and record while they follow a restless program."""
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parents[1]))

from harness import LINEPROBE, build, lineprobe, private_copy  # noqa: E402
from timing import agree, verdict  # noqa: E402

# The return probe's parameter is paired with a hit at the entry, which takes state for each thread.
SPECS = ("serve request name", "serve%return request $retval")
COMMANDS = ("trace", "trace -g", "record", "record -g")
PARTS = 4
SLACK_MEGABYTES = 1


class Session:
    def __init__(self, command, folder, arguments):
        folder.mkdir()
        self.command, self.capture, self.errors = command, folder / "capture", folder / "errors"
        self.megabytes = []
        output = ("-o", self.capture) if command.startswith("record") else ("--format", "json")
        program = private_copy(build("restless.c"), folder)
        with self.errors.open("w") as errors:
            self.process = subprocess.Popen([LINEPROBE, *command.split(), *output, *SPECS, "--", program, *arguments],
                                            stdout=subprocess.PIPE, stderr=errors)
        self.counter = subprocess.Popen(["wc", "-l"], stdin=self.process.stdout, stdout=subprocess.PIPE)

    def note_memory(self):
        if resident := re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text()):
            self.megabytes.append(int(resident[1]) / 1024)

    def hits(self):
        printed = int(self.counter.communicate()[0])
        assert self.process.wait() == 0, self.errors.read_text()
        if not self.capture.exists():
            return printed
        return json.loads(lineprobe("report", "-i", self.capture, "--stats", "--format", "json").stdout)["samples"]

    def calls(self):
        return int(re.search(r"(\d+) calls", self.errors.read_text())[1])

    def peaks(self):
        length = len(self.megabytes) // PARTS
        return [max(self.megabytes[part * length:(part + 1) * length]) for part in range(PARTS)]


def main():
    seconds = round(float(sys.argv[1]) * 60)
    with tempfile.TemporaryDirectory() as folder:
        sessions = [Session(command, Path(folder, str(index)), [str(seconds), *sys.argv[2:]])
                    for index, command in enumerate(COMMANDS)]
        for _ in range(seconds):
            for session in sessions:
                session.note_memory()
            time.sleep(1)
        print(f"peak resident memory in each quarter of {sys.argv[1]} minutes")
        is_flat = []
        for session in sessions:
            hits, peaks = session.hits(), session.peaks()
            # The first quarter fills the rings and the caches.
            is_flat.append(peaks[-1] <= max(peaks[:2]) + SLACK_MEGABYTES)
            print(f"  {session.command:10}{hits:12,} hits  {''.join(f'{peak:7.1f}' for peak in peaks)} MB, "
                  f"goal constant: {verdict(is_flat[-1])}", flush=True)
            agree(f"the hits of {session.command}", hits, session.calls() * len(SPECS))
    return 0 if all(is_flat) else 1


if __name__ == "__main__":
    sys.exit(main())
