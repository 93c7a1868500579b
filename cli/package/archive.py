"""Packages of any Debian suite and processor, from the host's own mirror. The host's apt keeps its state.

    python3 archive.py ARCHITECTURE ROOT PACKAGE...      unpacks those of the host's release, with all that they need
"""
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ELFUTILS = re.compile("lib(dw|elf|debuginfod)")


def mirror(is_security: bool) -> str:
    targets = subprocess.check_output(["apt-get", "indextargets", "--no-release-info", "--format",
                                       "$(RELEASE) $(REPO_URI)"], text=True)
    for release, address in (line.split() for line in targets.splitlines()):
        if release.removesuffix("-security") in ("bookworm", "trixie") and release.endswith("-security") == is_security:
            return address
    sys.exit("this needs apt's sources for Debian 12 or 13, with the security updates")


def libraries_of(package: Path) -> list[str]:
    """Lines for dpkg-shlibdeps: each of its shared libraries needs at least this upstream version of it."""
    listing = subprocess.run(["dpkg-deb", "--info", package, "shlibs"], capture_output=True, text=True).stdout
    name, version = subprocess.check_output(["dpkg-deb", "--show", package], text=True).split()
    return [f"{' '.join(line.split()[:2])} {name.split(':')[0]} (>= {version.rsplit('-', 1)[0]})\n"
            for line in listing.splitlines() if not line.startswith("udeb:")]


class Archive:
    def __init__(self, suites: list[str], architecture: str, state: Path) -> None:
        self.downloads = state / "archives"
        for folder in "lists", "archives":
            (state / folder / "partial").mkdir(parents=True)
        (state / "status").touch()
        (state / "sources.list").write_text("".join(f"deb {mirror(suite.endswith('-security'))} {suite} main\n"
                                                    for suite in suites))
        settings = {"Dir::Etc::SourceList": state / "sources.list", "Dir::Etc::SourceParts": "-", "Dir::State": state,
                    "Dir::State::status": state / "status", "Dir::Cache": state, "APT::Sandbox::User": "root",
                    "APT::Architecture": architecture, "APT::Architectures": architecture, "Acquire::Languages": "none"}
        self.options = [f"-o{name}={value}" for name, value in settings.items()]
        self.get("update")

    def get(self, *words: str) -> None:
        subprocess.run(["apt-get", "-qq", *self.options, *words], cwd=self.downloads, stdout=sys.stderr, check=True)

    def names(self, prefix: str) -> list[str]:
        return subprocess.check_output(["apt-cache", *self.options, "pkgnames", prefix], text=True).split()

    def unpack(self, packages: list[str], root: Path, with_dependencies: bool = False) -> None:
        """Into a tree with a merged /usr. None of their scripts is run."""
        install = ["install", "--yes", "--download-only", "--no-install-recommends"]
        self.get(*(install if with_dependencies else ["download"]), *packages)
        for name in "bin", "lib", "sbin":
            (root / "usr" / name).mkdir(parents=True)
            (root / name).symlink_to(f"usr/{name}")
        for package in self.downloads.glob("*.deb"):
            with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", package], stdout=subprocess.PIPE) as contents:
                subprocess.run(["tar", "-x", "--keep-directory-symlink", "-C", root], stdin=contents.stdout, check=True)
            with open(root / "shlibs", "a") as libraries:
                libraries.writelines(libraries_of(package))
            package.unlink()


@contextmanager
def opened(suites: list[str], architecture: str) -> Iterator[Archive]:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as state:
        yield Archive(suites, architecture, Path(state))


def make_root(architecture: str, root: Path, packages: list[str]) -> None:
    """A tree to build against or to boot, whose links all stay inside it."""
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    suites = [release, f"{release}-security"]
    if release == "bookworm":  # whose own elfutils reads neither .dwp nor zstd
        suites.append("bookworm-backports")
        elfutils = sorted({"libdw1", "libelf1", *filter(ELFUTILS.match, packages)})
        packages = [name for name in packages if name not in elfutils] + [f"{name}/{suites[-1]}" for name in elfutils]
    with opened(suites, architecture) as debian:
        debian.unpack(packages, root, with_dependencies=True)
    for link in (root / "usr/lib").rglob("*"):
        if link.is_symlink() and (target := link.readlink()).is_absolute() and not target.is_relative_to("/etc"):
            link.unlink()
            link.symlink_to(os.path.relpath(root / target.relative_to("/"), link.parent))


if __name__ == "__main__":
    partial = Path(f"{sys.argv[2]}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    make_root(sys.argv[1], partial, sys.argv[3:])
    partial.rename(sys.argv[2])
