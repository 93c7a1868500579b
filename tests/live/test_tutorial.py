"""The tutorial's commands, run as they stand in the page."""
import os
import re
import shutil
import subprocess
from pathlib import Path

from harness import LINEPROBE, ROOT, run


def steady(line):
    """Without times, process ids and the probes' cost, which is not given under an emulator."""
    return re.sub(r"^[\d.]+ (?=\w+\[)|(?<=shop)\[\d+\]| *[\d.]+ [num]?s\b *|\(probes: .*", "", line.strip())


def test_the_tutorial_shows_real_output(tmp_path):
    shutil.copy(ROOT / "Documentation" / "examples" / "shop.c", tmp_path)
    page = (ROOT / "Documentation" / "guide" / "1-tutorial.md").read_text()
    steps = re.findall(r"^    \$ (.*)\n((?:    (?!\$ ).*\n)*)", page, re.M)
    environment = {**os.environ, "PATH": f"{Path(LINEPROBE).parent}:/usr/bin"}
    assert len(steps) > 10
    for command, shown in steps:
        output = run("sh", "-c", command, cwd=tmp_path, capture_output=False, stdout=subprocess.PIPE,
                     stderr=subprocess.STDOUT, env=environment).stdout
        printed = [steady(line) for line in output.splitlines()]
        assert [line for line in map(steady, shown.splitlines()) if line not in [*printed, "..."]] == [], command
