"""Debian's kernels for the tests, downloaded once into the user's cache.

    python3 tests/vm/kernels.py [SERIES...]      fetches what is missing, and prints the series
    python3 tests/vm/kernels.py --vmlinux SERIES the same for one, and prints the path of its vmlinux

A series is a version such as 6.12, or "newest". 6.12-nodebug comes without debug files, and so does arm64's 6.12-16k,
which has pages of 16 KiB. LINEPROBE_ARCH=arm64 or amd64 asks for another processor's.
"""
import fcntl
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

sys.path += [str(Path(__file__).resolve().parents[2] / folder) for folder in ("cli/package", "tests")]
import archive  # noqa: E402
from harness import ARCH, CACHE, HOST_ARCH, MACHINE  # noqa: E402

SERIES = ["6.1", "6.12"]
BOOKWORM, BACKPORTS = ["bookworm", "bookworm-security"], ["trixie-backports"]
SUITES = {"5.10": ["bullseye"], "6.1": BOOKWORM, "6.12": BOOKWORM}

# A guest of another processor has these packages, and for the live tests also their tools.
SYSTEM = """bash dash busybox-static coreutils findutils grep sed mawk util-linux mount procps kmod libdw1 libtracefs1
    libbpf1 libcapstone-dev libzstd1 libjansson4 libstdc++6""".split()
TOOLS = """libdebuginfod1 libdebuginfod-common libc6-dbg python3-pytest python3-dbg binutils gcc g++ clang lld
    libc++-dev libc++abi-dev gfortran musl-tools golang-go rustc systemtap-sdt-dev gdb linux-perf trace-cmd llvm
    libclang-rt-dev mold dwz libstb-dev""".split()


class Kernel:
    """
    One series, unpacked: image/ has the kernel's packages, and debug/ its debug package. Debian drops that from
    superseded backports, and often their modules too.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.series, dash, variant = name.partition("-")
        self.folder = cached(self.series + ("" if ARCH == "amd64" else f"-{ARCH}") + dash + variant,
                             lambda folder: fetch(self.series, variant, folder))
        (modules,) = (self.folder / "image/usr/lib/modules").iterdir()
        self.release = modules.name
        self.has_modules = (modules / "kernel").exists()
        self.dentry_name = "d_iname" if self.series in ("5.10", "6.1", "6.12") else "d_shortname.string"
        self.image = self.folder / "image/boot" / f"vmlinuz-{self.release}"
        self.vmlinux = self.folder / "debug/usr/lib/debug/boot" / f"vmlinux-{self.release}"

    def debug_module(self, name: str) -> Path:
        """The path of a module's file with debug information."""
        return next((self.folder / "debug/usr/lib/debug/lib/modules").rglob(f"{name}.ko"))


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """A folder of the cache, which appears only once it is whole."""
    folder, partial = CACHE / name, CACHE / f"{name}.partial"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            print(f"downloading {name} into {CACHE}", file=sys.stderr)
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            fill(partial)
            partial.rename(folder)
    return folder


def system(with_tools: bool) -> Path:
    """The tree whose /usr the guests have."""
    def fill(folder: Path) -> None:
        archive.make_root(ARCH, folder, SYSTEM + TOOLS * with_tools)
        for name, program in {"awk": "mawk", "cc": "gcc", "c++": "g++"}.items():  # their packages' scripts would
            (folder / "usr/bin" / name).symlink_to(program)
        if with_tools:
            subprocess.run([sys.executable, "-m", "compileall", "-qq", *folder.glob("usr/lib/python3*")])

    return Path("/") if ARCH == HOST_ARCH else cached(f"{'system' if with_tools else 'base'}-{ARCH}", fill)


def emulator() -> list[str]:
    """
    Debian 12's QEMU keeps running the code of a page that DC ZVA has cleared, so arm64 programs crash at random. The
    one among its backports does not, but installing it would remove virtiofsd.
    """
    def fill(folder: Path) -> None:
        with archive.opened([*BOOKWORM, "bookworm-backports"], HOST_ARCH) as debian:
            debian.unpack([f"qemu-system-{part}/bookworm-backports" for part in ("arm", "common", "data")], folder,
                          with_dependencies=True)

    if ARCH != "arm64" or platform.freedesktop_os_release()["VERSION_CODENAME"] != "bookworm":
        return [f"qemu-system-{MACHINE}"]
    usr = cached("qemu", fill) / "usr"
    return ["env", f"LD_LIBRARY_PATH={usr}/lib/{platform.machine()}-linux-gnu", f"{usr}/bin/qemu-system-{MACHINE}"]


def releases(names: list[str], suffix: str = "", flavour: str = r"cloud-\w+") -> list[str]:
    """Those of a flavour that have a package linux-image-RELEASE{suffix}, oldest first."""
    found = [match[1] for name in names if (match := re.fullmatch(rf"linux-image-(\d.*-{flavour}){suffix}", name))]
    return sorted(found, key=lambda release: [int(number) for number in re.findall(r"\d+", release)])


def newest_series() -> str:
    with archive.opened(BACKPORTS, ARCH) as debian:
        return ".".join(re.findall(r"\d+", releases(debian.names("linux-image-"))[-1])[:2])


def fetch(series: str, variant: str, folder: Path) -> None:
    flavour = r"arm64-16k" if variant == "16k" else r"cloud-\w+"
    with archive.opened(SUITES.get(series, BACKPORTS), ARCH) as debian:
        names = [name for name in debian.names("linux-") if re.match(rf"linux-\w+-{re.escape(series)}[.+]", name)]
        if not releases(names, "", flavour):
            sys.exit(f"Debian's archive has no kernel of series {series}")
        release = (releases(names, "-dbg", flavour) or releases(names, "", flavour))[-1]
        parts = [f"linux-{part}-{release}" for part in ("image", "binary", "modules", "base")]
        debian.unpack([name for name in parts if name in names], folder / "image")
        if f"linux-image-{release}-dbg" in names and not variant:
            debian.unpack([f"linux-image-{release}-dbg"], folder / "debug")
    modules, image = folder / "image/usr/lib/modules" / release, folder / f"image/boot/vmlinuz-{release}"
    modules.mkdir(parents=True, exist_ok=True)
    if not image.exists():
        image.parent.mkdir(exist_ok=True)
        image.hardlink_to(modules / "vmlinuz")
    if (modules / "kernel").exists():
        subprocess.run(["/sbin/depmod", "-b", folder / "image/usr", release], check=True)


if __name__ == "__main__" and sys.argv[1:2] == ["--vmlinux"]:
    print(Kernel(sys.argv[2]).vmlinux)
elif __name__ == "__main__":
    wanted = [newest_series() if series == "newest" else series for series in sys.argv[1:] or SERIES]
    print(*(Kernel(series).name for series in dict.fromkeys(wanted)))
