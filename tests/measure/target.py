"""Running things on the processor that is measured. For another than the host's, programs run under QEMU's user mode,
and lineprobe traces in a guest."""
import atexit
import functools
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / folder) for folder in (".", "vm")]
import harness  # noqa: E402
from harness import ARCH, BUILT, HOST_ARCH, MACHINE, json_lines, run  # noqa: E402
from kernels import SERIES, Kernel, system  # noqa: E402
from machine import Guest  # noqa: E402

IS_FOREIGN = ARCH != HOST_ARCH
ROOT = system(with_tools=True)
TOOL_PREFIX = f"{MACHINE}-linux-gnu-" if IS_FOREIGN else ""
EMULATOR = [f"qemu-{MACHINE}", "-L", str(ROOT)] if IS_FOREIGN else []
SLOWDOWN = 20


def scratch() -> tempfile.TemporaryDirectory[str]:
    """A folder that a guest has too."""
    BUILT.mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(dir=BUILT)


@functools.cache
def guest() -> Guest:
    """It has the host's headers and data, which the workloads are made of."""
    folder = scratch()
    running = Guest(Kernel(SERIES[-1]), Path(folder.name), with_tools=True, host_folders=["/usr/include", "/usr/share"])
    atexit.register(folder.cleanup)
    atexit.register(running.__enter__().__exit__)
    return running


def lineprobe(*argv: object, timeout: int = 120, status: int | None = 0) -> subprocess.CompletedProcess[str]:
    if not IS_FOREIGN:
        return harness.lineprobe(*argv, timeout=timeout, status=status)
    if "--" not in argv:  # it runs no program, and so needs no kernel
        return run(*EMULATOR, harness.LINEPROBE, *argv, timeout=timeout * SLOWDOWN, status=status)
    return guest().lineprobe(*argv, timeout=timeout * SLOWDOWN, status=status)


def script(capture: Path) -> list[dict[str, Any]]:
    return json_lines(lineprobe("script", "-i", capture, "--format", "json").stdout)


def debug(program: Path, helper: Path, environment: dict[str, str]) -> None:
    """Runs gdb's script, which starts the program with the command in $START."""
    if not IS_FOREIGN:
        run("gdb", "-nx", "-batch", "-x", helper, program, timeout=900, env={**environment, "START": "run > /dev/null"})
        return
    with tempfile.TemporaryDirectory() as folder:
        stub = Path(folder, "stub")
        with subprocess.Popen([*EMULATOR, "-g", stub, program], stdout=subprocess.DEVNULL, env=environment) as stopped:
            try:
                while stopped.poll() is None and not stub.exists():
                    time.sleep(0.05)
                run("gdb-multiarch", "-nx", "-batch", "-iex", f"set sysroot {ROOT}",
                    "-ex", f"target remote {stub}", "-x", helper, program, timeout=900,
                    env={**environment, "START": "continue"})
            finally:
                stopped.kill()
