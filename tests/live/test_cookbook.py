"""The commands of the guide's second and third pages, run as they stand there, print what the pages show."""
import os
import re
import shutil

import pytest
from harness import LINEPROBE, ROOT, run

# What differs from run to run, or with Debian's updates: times, process ids, line numbers and what depends on them.
VARYING = re.compile(r"[\d.]+ [num]?s\b|\d+\.\d+%?|\[\d+\]|\.c:\d+|#+")


def recipes(page):
    """Each block of the page as a script, and the lines of output that it shows."""
    for block in re.findall(r"^```console\n(.*?)^```", page, re.M | re.S):
        command = r"^\$ (.*<<'EOF'\n(?:.*\n)*?EOF\n|.*\n)"
        yield "".join(re.findall(command, block, re.M)), re.sub(command, "", block, flags=re.M).splitlines()


def essence(line):
    return " ".join(VARYING.sub(" ", line).split())


@pytest.mark.skipif(not shutil.which("python3.11d"), reason="the pages show Debian 12's Python")
def test_every_recipe_prints_what_the_page_shows(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "lineprobe").symlink_to(LINEPROBE)
    environment = {**os.environ, "PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    environment.pop("PYTHONPATH", None)  # the page's counts include Python's start, which searches it
    checked = 0
    guide = ROOT / "Documentation" / "guide"
    for script, shown in recipes((guide / "2-cookbook.md").read_text() + (guide / "3-production.md").read_text()):
        output = run("bash", "-ec", f"exec 2>&1\n{script}", cwd=tmp_path, env=environment).stdout
        printed = {essence(line) for line in output.splitlines()}
        missing = [line for line in shown if line != "..." and essence(line) not in printed]
        assert not missing and "Sanitizer" not in output, f"{script}{output}"
        checked += len(shown)
    assert checked > 30
