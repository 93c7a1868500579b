"""32-bit x86 programs."""
import pytest
from harness import build, trace, x86_only


# clang -O2 does not say where the parameters are on entry.
@pytest.mark.parametrize("compiler", ["gcc -O0", "gcc -O2", "clang -O0"])
@x86_only("only x86-64 runs these")
def test_parameters_pointers_globals_and_results(compiler):
    program = build("shipped/crates.c", f"{compiler} -m32 -nostdlib -static -fno-stack-protector")
    hits, _ = trace("lift floors crate->label crate->mass below=crate->under->mass end=crate->under->under lifted",
                    "lift%return $retval floors lifted", command=[program])
    assert [hit["fields"] for hit in hits] == [
        {"floors": -3, "label": "tiles", "mass": -5, "below": 70000, "end": "0x0", "lifted": -7},
        {"retval": -21000000000, "floors": -3, "lifted": -6}]
