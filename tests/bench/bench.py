"""bench.py [WORD]: times lineprobe and its peers on the same inputs, after checking that their answers agree."""
import functools
import re
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parents[1]))

import browsing  # noqa: E402
import containers  # noqa: E402
import lines_cost  # noqa: E402
import recording  # noqa: E402
import reporting  # noqa: E402
import resolving  # noqa: E402
import scaling  # noqa: E402
import stepping  # noqa: E402
from harness import ROOT, run  # noqa: E402
from timing import warm  # noqa: E402


class Inputs:
    """What the rows share, made on first use."""

    def __init__(self, folder):
        self.folder = Path(folder)

    @functools.cached_property
    def kernel(self):
        path = run(sys.executable, ROOT / "tests/vm/kernels.py", "--vmlinux", "6.1").stdout.strip()
        return resolving.Kernel(warm(path))


def main():
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
    print(f"{run('nproc').stdout.strip()} cores of {processor}, Linux {run('uname', '-r').stdout.strip()}, "
          f"{run('perf', '--version').stdout}")
    failures, start = 0, time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        inputs = Inputs(folder)
        for module in (resolving, reporting, browsing, recording, lines_cost, containers, stepping, scaling):
            for name, bench in vars(module).items():
                if name.startswith("bench_") and all(word in f"{module.__name__}.{name}" for word in sys.argv[1:]):
                    try:
                        bench(inputs)
                    except (AssertionError, RuntimeError) as failure:
                        print(f"{name} FAILED: {failure}\n", flush=True)
                        failures += 1
    print(f"all this took {time.monotonic() - start:.0f} s")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
