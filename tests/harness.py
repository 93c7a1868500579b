"""Running lineprobe as a user would, and building the programs that it probes."""
import fcntl
import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

sys.dont_write_bytecode = True

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = ROOT / "tests" / "programs"
LINEPROBE = os.environ.get("LINEPROBE", str(ROOT / "build" / "lineprobe"))
SLOWDOWN = int(os.environ.get("SLOWDOWN", 1))  # under an emulator, each time limit is this many times longer
KERNEL = tuple(int(number) for number in re.findall(r"\d+", platform.release())[:2])

# The processor that LINEPROBE and the test programs are for. Only the tests of vm/ can have another than the host's.
HOST_ARCH = "arm64" if platform.machine() == "aarch64" else "amd64"
ARCH = os.environ.get("LINEPROBE_ARCH", HOST_ARCH)
MACHINE = {"amd64": "x86_64", "arm64": "aarch64"}[ARCH]
BUILT = Path(os.environ.get("BUILT", ROOT / "build")) / ("programs" if ARCH == "amd64" else f"programs-{ARCH}")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lineprobe-kernels"
GUEST_USR = CACHE / f"system-{ARCH}" / "usr"  # of a guest whose processor is not the host's

# For @pytest.mark.parametrize("compiler", COMPILERS).
COMPILERS = ["gcc -O0", "gcc -O2", "clang -O0", "clang -O2"]

# The registers of the first arguments, as a spec names them.
ARGS = {"amd64": ["%di", "%si", "%dx"], "arm64": ["%x0", "%x1", "%x2"]}[ARCH]
GO_ARGS = {"amd64": ["%ax", "%bx"], "arm64": ["%x0", "%x1"]}[ARCH]

# The symbol that places in the kernel are counted from.
ANCHOR = {"amd64": "_text", "arm64": "_stext"}[ARCH]

# How an address on the stack starts.
STACK = {"amd64": "0x7", "arm64": ("0x7", "0xff")}[ARCH]


def x86_only(why):
    return unittest.skipUnless(ARCH == "amd64", why)


def skip_if_the_kernel_is_too_old(stderr):
    if lack := re.search(r".*(need|came with) Linux \d.*", str(stderr)):
        raise unittest.SkipTest(lack[0].strip())


def run(*argv, status=0, timeout=120, **options):
    """Runs a command to its end and checks its exit status, unless that is None."""
    options = {"capture_output": True, "text": True, "errors": "replace", **options}
    result = subprocess.run([str(word) for word in argv], timeout=timeout * SLOWDOWN, **options)
    if "BUILD_REQUESTS" in os.environ and result.returncode == 1 and status == 0:  # in a guest
        skip_if_the_kernel_is_too_old(result.stderr)
    assert status in (None, result.returncode), f"{argv}: status {result.returncode}\n{result.stderr}"
    return result


def lineprobe(*argv, **options):
    """One for another processor can only read files here, with the libraries of a guest."""
    emulator = [f"qemu-{MACHINE}", "-L", max(CACHE.glob(f"[bs]*-{ARCH}"))] if ARCH != HOST_ARCH else []
    result = run(*emulator, LINEPROBE, *argv, **options)
    assert not re.search(r"Sanitizer|runtime error:", str(result.stderr)), result.stderr
    return result


def major_version(compiler):
    return int(run(compiler, "-dumpversion").stdout.split(".")[0])


def skip_for_old_rust(program, why):
    if b"rustc version 1.63" in Path(program).read_bytes():
        raise unittest.SkipTest(f"Debian 12's rustc {why}")


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def for_this_arch(compiler):
    if ARCH == HOST_ARCH or "-linux-gnu-" in compiler:
        return [compiler]
    triplet = f"{MACHINE}-linux-gnu"
    if compiler == "rustc":  # Debian's, which the guest's standard library was built by
        return ["/usr/bin/rustc", f"--target={MACHINE}-unknown-linux-gnu", f"--sysroot={GUEST_USR}",
                f"-Clinker={triplet}-gcc"]
    headers = ["-idirafter", GUEST_USR / "include" / triplet]
    if compiler.startswith("clang"):
        libcxx = [f"-L{folder}" for folder in GUEST_USR.glob("lib/llvm-*/lib")]
        return [compiler, f"--target={triplet}", *headers, *libcxx]
    return [f"{triplet}-{compiler}", *headers]


def ask_the_host_to_build(source, command):
    """In a guest, where a compiler is twenty times slower. The host takes the request away when it has tried."""
    request = Path(os.environ["BUILD_REQUESTS"], f"{time.monotonic_ns()}.json")
    request.with_suffix(".part").write_text(json.dumps([str(source), command]))
    request.with_suffix(".part").rename(request)
    while request.name in os.listdir(request.parent):
        time.sleep(0.2)


def build(source, command="gcc -O2"):
    """Compiles a file of tests/programs with debug information, once for each content and command."""
    source = PROGRAMS / source
    inputs = [source, *sorted(source.parent.glob("*.h"))]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in inputs) + f"{source} {command}".encode())
    program = BUILT / digest.hexdigest()[:16] / source.stem
    if "BUILD_REQUESTS" in os.environ and not program.exists():
        ask_the_host_to_build(source, command)
    program.parent.mkdir(parents=True, exist_ok=True)
    with open(program.parent / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists():
            if ARCH == "arm64":
                command = re.sub(r"-fcf-protection\S*", "-mbranch-protection=standard", command)
            compiler, *flags = command.split()
            if compiler == "go":
                run("go", "build", *flags, "-o", program, source,
                    env={**os.environ, "GOCACHE": str(BUILT / "go-cache"), "CGO_ENABLED": "0", "GOARCH": ARCH})
            else:
                run(*for_this_arch(compiler), "-g", source, *flags, "-o", program, cwd=program.parent)
    return program


def private_copy(program, folder):
    """A copy of an installed program, so that probes on it touch no other process."""
    return Path(shutil.copy(shutil.which(program) or program, folder))


def line_of(source, marker):
    """The number of the one line of a test program that contains the marker."""
    lines = (PROGRAMS / source).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if marker in line]
    return number


def record(capture, *argv, command):
    """Records a command, which must exit with 0."""
    return lineprobe("record", "-o", capture, *argv, "--", *command)


def script(capture, *argv):
    return json_lines(lineprobe("script", "-i", capture, "--format", "json", *argv).stdout)


def trace(*argv, command):
    """The hits of a command as JSON objects, and what the command printed."""
    with tempfile.TemporaryDirectory() as folder:
        capture = Path(folder) / "capture"
        output = record(capture, *argv, command=command).stdout
        return script(capture), output
