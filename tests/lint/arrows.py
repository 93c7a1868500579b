"""Checks that includes follow the arrows of Documentation/internals/architecture.md, and that only cli/ prints or exits."""
import os
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MAY_USE = {
    "base": set(),
    "dwarf": {"base"},
    "tracefs": {"base"},
    "probe": {"base", "dwarf", "tracefs"},
    "report": {"base", "dwarf", "tracefs"},
    "session": {"base", "dwarf", "tracefs", "probe", "report"},
    "cli": {"base", "dwarf", "tracefs", "probe", "report", "session"},
}
PRINTS_OR_EXITS = re.compile(r"(?<![\w.>])(printf|puts|perror|exit)\(|\bstd(out|err)\b")
COMMENT_OR_STRING = re.compile(r'/\*.*?\*/|"(\\.|[^"\\\n])*"', re.DOTALL)


def include_fault(folder, path, include):
    if include.startswith("internal/"):
        used = include.split("/")[1]
        return None if used in MAY_USE[folder] | {folder} else f"{folder}/ may not use {used}/"
    target = Path(os.path.normpath(path.parent / include))
    return None if target.is_relative_to(ROOT / folder) else "a private header belongs to its own folder"


def faults(folder):
    for top in (ROOT / folder, ROOT / "include" / "internal" / folder):
        for path in sorted(top.rglob("*.[ch]")):
            text = path.read_text()
            for include in re.findall(r'^#include "(.*)"', text, re.MULTILINE):
                if fault := include_fault(folder, path, include):
                    yield f'{path.relative_to(ROOT)}: "{include}": {fault}'
            if folder != "cli" and (found := PRINTS_OR_EXITS.search(COMMENT_OR_STRING.sub("", text))):
                yield f"{path.relative_to(ROOT)}: {found[0]}: only cli/ prints or exits"


if __name__ == "__main__":
    sys.exit("\n".join(fault for folder in MAY_USE for fault in faults(folder)) or None)
