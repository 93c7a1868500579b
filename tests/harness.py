"""Running lineprobe as a user would, and building the programs that it probes."""
import fcntl
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = ROOT / "tests" / "programs"
LINEPROBE = os.environ.get("LINEPROBE", str(ROOT / "build" / "lineprobe"))
BUILT = ROOT / "build" / "programs"
SLOWDOWN = int(os.environ.get("SLOWDOWN", 1))  # under an emulator, each time limit is this many times longer

# For @pytest.mark.parametrize("compiler", COMPILERS).
COMPILERS = ["gcc -O0", "gcc -O2", "clang -O0", "clang -O2"]


def run(*argv, status=0, timeout=120, **options):
    """Runs a command to its end and checks its exit status, unless that is None."""
    options = {"capture_output": True, "text": True, "errors": "replace", **options}
    result = subprocess.run([str(word) for word in argv], timeout=timeout * SLOWDOWN, **options)
    assert status in (None, result.returncode), f"{argv}: status {result.returncode}\n{result.stderr}"
    return result


def lineprobe(*argv, **options):
    result = run(LINEPROBE, *argv, **options)
    assert not re.search(r"Sanitizer|runtime error:", str(result.stderr)), result.stderr
    return result


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def build(source, command="gcc -O2"):
    """Compiles a file of tests/programs with debug information, once for each content and command."""
    source = PROGRAMS / source
    inputs = [source, *sorted(source.parent.glob("*.h"))]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in inputs) + f"{source} {command}".encode())
    program = BUILT / digest.hexdigest()[:16] / source.stem
    program.parent.mkdir(parents=True, exist_ok=True)
    with open(program.parent / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists():
            compiler, *flags = command.split()
            if compiler == "go":
                run("go", "build", *flags, "-o", program, source,
                    env={**os.environ, "GOCACHE": str(BUILT / "go-cache"), "CGO_ENABLED": "0"})
            else:
                run(compiler, "-g", source, *flags, "-o", program, cwd=program.parent)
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
