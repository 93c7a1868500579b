"""Runs inside gdb: writes the numbers in scope, or those behind its pointers, at the first hits of some lines.

$VALUES_JOB names the file that says which.
"""
import json
import os
from collections.abc import Callable

import gdb

NUMBERS = {gdb.TYPE_CODE_INT: int, gdb.TYPE_CODE_CHAR: int, gdb.TYPE_CODE_BOOL: bool, gdb.TYPE_CODE_FLT: float,
           gdb.TYPE_CODE_ENUM: lambda value: str(value) if str(value).isidentifier() else int(value)}


def read(kind: gdb.Type, value: Callable[[], gdb.Value]) -> object:
    try:
        return NUMBERS[kind.strip_typedefs().code](value())
    except (gdb.error, ValueError):
        return None


def members_behind(symbol: gdb.Symbol, frame: gdb.Frame) -> dict[str, object]:
    """The numbers in the struct that it points to, if any."""
    pointer = symbol.type.strip_typedefs()
    target = pointer.target().strip_typedefs() if pointer.code == gdb.TYPE_CODE_PTR else pointer
    if pointer.code != gdb.TYPE_CODE_PTR or target.code != gdb.TYPE_CODE_STRUCT:
        return {}
    return {f"{symbol.name}->{member.name}": read(member.type, lambda: symbol.value(frame)[member])
            for member in target.fields() if member.name and member.type.strip_typedefs().code in NUMBERS}


def numbers_in_scope(line: int) -> dict[str, object]:
    """Those that were declared before the line: a later one holds whatever was there before."""
    frame, values = gdb.newest_frame(), {}
    block = frame.block()
    while block and not block.is_static:
        for symbol in block:
            is_declared = symbol.is_argument or (symbol.is_variable and symbol.line < line)
            if is_declared and job["members"]:
                values = {**members_behind(symbol, frame), **values}
            elif is_declared and symbol.type.strip_typedefs().code in NUMBERS:
                values.setdefault(symbol.name, read(symbol.type, lambda: symbol.value(frame)))
        block = None if block.function else block.superblock
    return values


class Sampler(gdb.Breakpoint):
    def __init__(self, spec: str) -> None:
        super().__init__(spec, internal=True)
        self.line, self.hits = int(spec.split(":")[1]), []
        self.addresses = [location.address for location in self.locations]

    def stop(self) -> bool:
        self.hits.append(numbers_in_scope(self.line))
        self.enabled = len(self.hits) < job["hits"]
        return False


def has_code(spec: str) -> bool:
    """gdb slides a breakpoint to a later line where the one asked for has no code."""
    try:
        return all(place.line == int(spec.split(":")[1]) for place in gdb.decode_line(spec)[1])
    except gdb.error:
        return False


with open(os.environ["VALUES_JOB"]) as file:
    job = json.load(file)
gdb.execute("set breakpoint always-inserted on")
samplers = {spec: Sampler(spec) for spec in job["lines"] if has_code(spec)}
gdb.execute(os.environ["START"])
with open(job["output"], "w") as file:
    json.dump({spec: {"addresses": each.addresses, "hits": each.hits} for spec, each in samplers.items()}, file)
