"""The programs that accuracy is measured on, and how often each of their lines truly runs.

The truth comes from an instrumented build: gcov's for C and C++, `go test -cover` for Go, and for Rust a copy of the
source with a counter in front of each line.
"""
import collections
import functools
import json
import os
import platform
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from branchy import branchy_program  # noqa: E402
from harness import ARCH, BUILT, PROGRAMS, build, run  # noqa: E402
from target import EMULATOR, TOOL_PREFIX  # noqa: E402

SOURCES = BUILT / "sources"
COMPILERS = {".c": ["gcc -O0", "gcc -O2", "clang -O2"], ".cc": ["g++ -O2", "clang++ -O2"], ".go": ["go"],
             ".rs": ["rustc -O"]}
GO_ENVIRONMENT = {**os.environ, "GOCACHE": str(BUILT.parent / "go"), "CGO_ENABLED": "0", "GOPROXY": "off",
                  "GOARCH": ARCH}
# Floats round alike at every level, and a char is signed on every processor.
C_FLAGS = f"-gdwarf-4 -no-pie -w -ffp-contract=off -fsigned-char -I{SOURCES} -I/usr/share/duktape -lm"
NOT_SIMPLE = re.compile(r"\b(if|else|for|while|do|switch|case|default|func|use)\b|[{}]|;.*;|^\s*\w+:(?!:)")
TEST = re.compile(r"if\b[^;{}]*(\)|\{|\)[^;{}]*;)")

Line = tuple[str, int]


def keep(path: Path, text: str) -> Path:
    """Leaves the file alone if it has the text: lineprobe does not trust a source that is newer than its program."""
    if not path.exists() or path.read_text() != text:
        path.write_text(text)
    return path


@dataclass(frozen=True)
class Workload:
    source: str  # in tests/programs; or a name such as branchy-SEED-FUNCTIONS.c, which is made up
    files: str  # a pattern for the paths of those whose lines count; in Go, their packages
    is_held_out: bool = False

    @property
    def suffix(self) -> str:
        return Path(self.source).suffix

    def path(self) -> Path:
        SOURCES.mkdir(parents=True, exist_ok=True)
        if made_up := re.fullmatch(r"branchy-(\d+)-(\d+)\.(\w+)", self.source):
            return keep(SOURCES / self.source, branchy_program(made_up[3], int(made_up[1]), int(made_up[2])))
        if "duktape" in self.source:  # its #line directives name files that do not exist
            text = Path("/usr/share/duktape/duktape.c").read_text()
            keep(SOURCES / "duktape.c", re.sub(r"(?m)^#line .*", "", text))
        return PROGRAMS / self.source

    def built(self, compiler: str) -> Path:
        if self.suffix == ".go":
            program = SOURCES / f"{Path(self.source).stem}-go"
            run("go", "build", "-o", program, self.path(), env=GO_ENVIRONMENT)
            return program
        if self.suffix == ".rs":
            return build(self.path(), f"{compiler} --edition 2021")
        return build(self.path(), f"{compiler} {C_FLAGS}")

    def true_counts(self) -> dict[Line, int]:
        """Of the lines that are one simple statement or one `if`, whether they ran or not."""
        counts = {".go": go_counts, ".rs": rust_counts}.get(self.suffix, gcov_counts)(self)
        return {line: count for line, count in counts.items()
                if re.search(self.files, line[0]) and (is_simple(*line) or is_test(*line))}


WORKLOADS = {
    "stb": Workload("stb_workload.c", "/stb/"),
    "duktape": Workload("duktape_workload.c", r"duktape\.c"),
    "fonts": Workload("workloads/fonts.c", "/stb/"),
    "hashes": Workload("workloads/hashes.c", "xxhash|jsmn"),
    "branchy": Workload("branchy-1-150.c", "branchy"),
    "models": Workload("workloads/models.cc", "tiny_obj"),
    "machine": Workload("workloads/machine.rs", "machine"),
    "branchy-rust": Workload("branchy-2-60.rs", "branchy"),
    "library": Workload("workloads/library.go",
                        "encoding/json|encoding/xml|regexp/syntax|text/tabwriter|text/template/parse"),
    "branchy-go": Workload("branchy-3-60.go", "branchy"),
    "sound": Workload("workloads/sound.c", "/stb/"),
    "codes": Workload("workloads/codes.c", "enough|qoi"),
    "tools": Workload("workloads/tools.c", "/stb/", is_held_out=True),
    "worlds": Workload("workloads/worlds.c", "/stb/", is_held_out=True),
}


@functools.cache
def source_lines(path: str) -> list[str]:
    """A file's lines without comments and the contents of strings."""
    def blank(found: re.Match[str]) -> str:
        return '""' if found[0][0] in "\"'" else "\n" * found[0].count("\n")

    text = Path(path).read_text(errors="replace")
    return re.sub(r"""(?s)/\*.*?\*/|//[^\n]*|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])'""", blank, text).split("\n")


def whole_statement(path: str, number: int) -> str:
    """The text of a line, if a statement starts there and no parenthesis stays open."""
    lines = source_lines(path)
    text = lines[number - 1].strip()
    before = next((lines[i].strip() for i in range(number - 2, 0, -1) if lines[i].strip()[:1] not in ("", "#")), "")
    starts = not before.endswith(tuple(",(&|+")) if path.endswith(".go") else before.endswith((*";{}):", "else"))
    return text if starts and text.count("(") == text.count(")") else ""


def is_simple(path: str, number: int) -> bool:
    """Whether a line is one whole statement that is not a branch or a loop."""
    text = whole_statement(path, number)
    ends = bool(text) and not text.endswith(tuple(",&|+")) if path.endswith(".go") else text.endswith(";")
    return ends and not NOT_SIMPLE.search(text)


def is_test(path: str, number: int) -> bool:
    return bool(TEST.fullmatch(whole_statement(path, number)))


def run_instrumented(workload: Workload, compiler: str) -> list[Path]:
    """clang has its library for coverage only for the host's processor."""
    is_of_host = EMULATOR and compiler.startswith("clang")
    target = f" --target={platform.machine()}-linux-gnu" if is_of_host else ""
    program = workload.built(f"{compiler} -O0 --coverage{target}")
    for old in program.parent.glob("*.gcda"):
        old.unlink()
    run(*[] if is_of_host else EMULATOR, program)
    return list(program.parent.glob("*.gcda"))


def gcov_counts(workload: Workload) -> dict[Line, int]:
    """gcov counts a few lines twice, and a few depend on addresses. So a line counts only if clang's gcov agrees."""
    is_cxx = workload.suffix == ".cc"
    data = run_instrumented(workload, "g++" if is_cxx else "gcc")
    report = run(f"{TOOL_PREFIX}gcov", "--json-format", "--stdout", *data).stdout
    counts: dict[Line, int] = collections.defaultdict(int)
    for file in json.loads(report)["files"]:
        for line in file["lines"]:
            counts[file["file"], line["line_number"]] += line["count"]
    report = run("llvm-cov", "gcov", "--stdout", *run_instrumented(workload, "clang++" if is_cxx else "clang")).stdout
    for section in report.split("0:Source:")[1:]:
        path = section[:section.index("\n")]
        for count, number in re.findall(r"(?m)^ *(\d+|#####): *(\d+):", section):
            if counts.get((path, int(number))) != (0 if count == "#####" else int(count)):
                counts.pop((path, int(number)), None)
    return counts


def go_counts(workload: Workload) -> dict[Line, int]:
    source, packages = workload.path(), workload.files.replace("|", ",").replace("branchy", "workload")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "go.mod").write_text("module workload\ngo 1.19\n")
        (folder / "main.go").write_text(source.read_text())
        (folder / "main_test.go").write_text('package main\nimport "testing"\nfunc TestMain1(*testing.T) { main() }\n')
        run("go", "test", "-vet=off", "-covermode=count", f"-coverpkg={packages}", "-coverprofile=profile",
            f"-exec={' '.join(EMULATOR)}", cwd=folder, env=GO_ENVIRONMENT)
        blocks = re.findall(r"(?m)^(.*):(\d+)\.(\d+),(\d+)\.\d+ \d+ (\d+)$", (folder / "profile").read_text())
    root = Path(run("go", "env", "GOROOT").stdout.strip(), "src")
    counts = {}
    for file, first, column, last, count in blocks:
        path = str(source if file == "workload/main.go" else root / file)
        starts_line = not source_lines(path)[int(first) - 1][:int(column) - 1].strip()
        counts.update({(path, number): int(count) for number in range(int(first) + (not starts_line), int(last) + 1)})
    return counts


def rust_counts(workload: Workload) -> dict[Line, int]:
    path = str(workload.path())
    lines = Path(path).read_text().split("\n")
    numbers = [number for number in range(1, len(lines)) if is_simple(path, number) or is_test(path, number)]
    for number in numbers:
        lines[number - 1] = f'eprintln!("{number}"); {lines[number - 1]}'
    (SOURCES / "counted.rs").write_text("\n".join(lines))
    counted = build(SOURCES / "counted.rs", "rustc --edition 2021 -C overflow-checks=off")
    ran = collections.Counter(run(*EMULATOR, counted).stderr.split())
    return {(path, number): ran[str(number)] for number in numbers}
