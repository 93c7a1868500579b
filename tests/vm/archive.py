"""Packages of any Debian suite and processor, from the host's own mirror. The host's apt keeps its state."""
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def mirror(is_security: bool) -> str:
    targets = subprocess.check_output(["apt-get", "indextargets", "--no-release-info", "--format",
                                       "$(RELEASE) $(REPO_URI)"], text=True)
    for release, address in (line.split() for line in targets.splitlines()):
        if release.removesuffix("-security") in ("bookworm", "trixie") and release.endswith("-security") == is_security:
            return address
    sys.exit("the guests come from Debian's archive, and apt has no source for Debian 12 or 13 with security updates")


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
            package.unlink()


@contextmanager
def opened(suites: list[str], architecture: str) -> Iterator[Archive]:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as state:
        yield Archive(suites, architecture, Path(state))
