"""Debian's kernels for the tests, downloaded once into the user's cache.

    python3 tests/vm/kernels.py [SERIES...]      fetches what is missing and prints the path of each vmlinux
"""
import fcntl
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

SERIES = ["6.1", "6.12"]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lineprobe-kernels"


class Kernel:
    """One series, unpacked: image/ has the kernel's package, and debug/ its debug package."""

    def __init__(self, series):
        self.series = series
        self.folder = CACHE / series
        CACHE.mkdir(parents=True, exist_ok=True)
        with open(CACHE / f"{series}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not self.folder.exists():
                fetch(series, self.folder)
        self.release = release_in(self.folder)
        self.image = self.folder / "image/boot" / f"vmlinuz-{self.release}"
        self.vmlinux = self.folder / "debug/usr/lib/debug/boot" / f"vmlinux-{self.release}"

    def debug_module(self, name):
        """The path of a module's file with debug information."""
        return next((self.folder / "debug/usr/lib/debug/lib/modules").rglob(f"{name}.ko"))


def release_in(folder):
    (modules,) = (folder / "image/usr/lib/modules").iterdir()
    return modules.name


def newest_debug_package(series):
    names = subprocess.check_output(["apt-cache", "pkgnames", f"linux-image-{series}."], text=True).split()
    names = [name for name in names if name.endswith("-cloud-amd64-dbg")]
    if not names:
        sys.exit(f"apt knows no kernel of series {series}: run 'apt-get update' with Debian 12's security archive")
    return max(names, key=lambda name: [int(number) for number in re.findall(r"\d+", name)])


def fetch(series, folder):
    debug = newest_debug_package(series)
    partial = folder.with_name(f"{series}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    print(f"downloading {debug}, about 300 MB", file=sys.stderr)
    for part, package in {"debug": debug, "image": debug.replace("-dbg", "-unsigned")}.items():
        subprocess.run(["apt-get", "download", "-qq", "-o", "APT::Sandbox::User=root", package], cwd=partial,
                       stdout=sys.stderr, check=True)
        (archive,) = partial.glob("*.deb")
        subprocess.run(["dpkg", "-x", archive, partial / part], check=True)
        archive.unlink()
    unmerged = partial / "image/lib/modules"
    if unmerged.exists():
        (partial / "image/usr/lib").mkdir(parents=True, exist_ok=True)
        unmerged.rename(partial / "image/usr/lib/modules")
    subprocess.run(["/sbin/depmod", "-b", partial / "image/usr", release_in(partial)], check=True)
    partial.rename(folder)


if __name__ == "__main__":
    for wanted in sys.argv[1:] or SERIES:
        print(Kernel(wanted).vmlinux)
