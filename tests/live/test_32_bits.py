"""32-bit x86 programs."""
import pytest
from harness import COMPILERS, build, line_of, trace


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("flags", [[], ["--no-bpf"]], ids=str)
def test_parameters_pointers_globals_and_results(compiler, flags):
    program = build("shipped/crates.c", f"{compiler} -m32 -nostdlib -static -fno-stack-protector")
    hits, _ = trace(*flags, "lift floors crate->label crate->mass below=crate->under->mass end=crate->under->under",
                    f"crates.c:{line_of('shipped/crates.c', '/* lifted')} lifted", "lift%return $retval floors",
                    command=[program])
    assert [hit["fields"] for hit in hits] == [
        {"floors": -3, "label": "tiles", "mass": -5, "below": 70000, "end": "0x0"}, {"lifted": -7},
        {"retval": -21000000000, "floors": -3}]
