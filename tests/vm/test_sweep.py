"""A probe on every line of a real program changes nothing that it prints."""
import json
import re
import shutil

import pytest
from harness import BUILT, build, x86_only

pytestmark = [pytest.mark.matrix, pytest.mark.any_kernel, pytest.mark.parametrize("compiler", ["gcc -O2", "clang -O2"])]
SECONDS = 3600


def sweep(guest, program, source, least_lines):
    expected = guest.run(program).stdout
    counted = guest.lineprobe("lines", "--format", "json", "-o", "/tmp/lines", source, "--", program, timeout=SECONDS)
    assert counted.stdout == expected and "ended with status" not in counted.stderr
    assert sum(row["count"] > 0 for row in json.loads(guest.run("cat", "/tmp/lines").stdout)["lines"]) >= least_lines
    recorded = guest.lineprobe("record", "-o", "/dev/null", f"{source};*", "--", program, timeout=SECONDS)
    assert recorded.stdout == expected
    assert int(re.search(r"(\d+) hits kept", recorded.stderr)[1]) >= least_lines


def test_sweep_of_sprintf(guest, compiler):
    """From a copy of the source, which a guest of another processor has too."""
    folder = BUILT / "sweep"
    if not (folder / "stb").exists():
        shutil.copytree("/usr/include/stb", folder / "stb", dirs_exist_ok=True)
    sweep(guest, build("sprintf_workload.c", f"{compiler} -w -I{folder}"), "stb_sprintf.h", 400)


@x86_only("the program has x86 assembly")
def test_sweep_of_the_known_hazards(guest, compiler):
    sweep(guest, build("sites/hazards.c", compiler), "hazards.c", 10)


def test_sweep_of_duktape_thorough(guest, compiler):
    """Its #line directives name files that do not exist, so it is compiled from a copy without them."""
    source = BUILT / "sweep" / "duktape.c"
    source.parent.mkdir(parents=True, exist_ok=True)
    source.write_text(re.sub(r"(?m)^#line .*", "", open("/usr/share/duktape/duktape.c").read()))
    program = build("duktape_workload.c", f"{compiler} -w -I{source.parent} -I/usr/share/duktape -lm")
    sweep(guest, program, "duktape.c", 4000)
