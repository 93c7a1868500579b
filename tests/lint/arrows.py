"""Checks the layout of Documentation/internals/architecture.md.

Includes follow its arrows, only cli/ prints or exits, no files call each other in a circle, no folder is a heap,
and no tag names two types.
"""
import graphlib
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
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
COMMENT_OR_STRING = re.compile(r"""/\*.*?\*/|'(\\.|[^'\\\n])'|"(\\.|[^"\\\n])*\"""", re.DOTALL)
# A function or a table that other files may use. Only a definition starts in the first column and goes on to a brace.
DEFINITION = re.compile(r"^(?!static)(?:\w[^;(){}=\n]*?\b)?(lp_\w+)(?:\([^;{}]*\)\n|(?:\[\w*\])* = )\{", re.MULTILINE)
USE = re.compile(r"(?<!struct )(?<!enum )\blp_\w+")
SCOPED = re.compile(r"LP_SCOPED\((lp_\w+)\)")
TAG = re.compile(r"\b(?:struct|union|enum) (\w+) \{")
MOST_FILES = 20


def include_fault(folder: str, path: Path, include: str) -> str | None:
    if include.startswith("internal/"):
        used = include.split("/")[1]
        return None if used in MAY_USE[folder] | {folder} else f"{folder}/ may not use {used}/"
    target = Path(os.path.normpath(path.parent / include))
    return None if target.is_relative_to(ROOT / folder) else "a private header belongs to its own folder"


def faults(folder: str) -> Iterator[str]:
    for top in (ROOT / folder, ROOT / "include" / "internal" / folder):
        for path in sorted(top.rglob("*.[ch]")):
            text = path.read_text()
            for include in re.findall(r'^#include "(.*)"', text, re.MULTILINE):
                if fault := include_fault(folder, path, include):
                    yield f'{path.relative_to(ROOT)}: "{include}": {fault}'
            if folder != "cli" and (found := PRINTS_OR_EXITS.search(COMMENT_OR_STRING.sub("", text))):
                yield f"{path.relative_to(ROOT)}: {found[0]}: only cli/ prints or exits"


def names_used(code: str) -> set[str]:
    cleanups = {name + ending for name in SCOPED.findall(code) for ending in ("_free", "_release")}
    return set(USE.findall(code)) | cleanups


def circles(sources: list[Path]) -> Iterator[str]:
    code = {str(path.relative_to(ROOT)): COMMENT_OR_STRING.sub("", path.read_text()) for path in sources}
    home = {name: file for file, text in code.items() for name in DEFINITION.findall(text)}
    uses = {file: {home[name]: name for name in sorted(names_used(text)) if home.get(name, file) != file}
            for file, text in code.items()}
    while True:
        try:
            graphlib.TopologicalSorter(uses).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            steps = (f"{user} uses {uses[user].pop(used)} of" for user, used in zip(circle, circle[1:]))
            yield f"a circle: {' '.join(steps)} {circle[0]}"


def heaps(sources: list[Path]) -> Iterator[str]:
    for folder, count in Counter(path.parent for path in sources).items():
        if count > MOST_FILES:
            yield f"{folder.relative_to(ROOT)}: {count} .c files, where {MOST_FILES} is the most"


def shared_tags() -> Iterator[str]:
    homes = defaultdict(set)
    for folder in (*MAY_USE, "include"):
        for path in (ROOT / folder).rglob("*.[ch]"):
            for tag in TAG.findall(COMMENT_OR_STRING.sub("", path.read_text())):
                homes[tag].add(str(path.relative_to(ROOT)))
    for tag, files in sorted(homes.items()):
        if len(files) > 1:
            yield f"{tag} names a type in each of {', '.join(sorted(files))}"


def main() -> str | None:
    sources = sorted(path for folder in MAY_USE for path in (ROOT / folder).rglob("*.c"))
    found = [fault for folder in MAY_USE for fault in faults(folder)]
    return "\n".join([*found, *circles(sources), *heaps(sources), *shared_tags()]) or None


if __name__ == "__main__":
    sys.exit(main())
