"""lineprobe lines, against gcov and against programs that say how often they ran."""
import json
import re
import signal

import pytest
from harness import PROGRAMS, build, line_of, lineprobe, run
from sessions import ask, attached, finish, obedient, started

WAYS = [[], ["--no-bpf"]]


def counts_in(output):
    answer = json.loads(output)
    assert answer["lost"] == 0
    return {it["line"]: it["count"] for it in answer["lines"]}


def count(*argv):
    return counts_in(lineprobe("lines", "--format", "json", *argv).stdout)


@pytest.fixture(scope="module")
def gcov(tmp_path_factory):
    """The counts of sieve.c's simple statements. gcov counts a loop's head once more for each turn."""
    folder = tmp_path_factory.mktemp("gcov")
    run("gcc", "--coverage", PROGRAMS / "sieve.c", "-o", "sieve", cwd=folder)
    run(folder / "sieve")
    (file,) = json.loads(run("gcov", "--json-format", "--stdout", "sieve.gcda", cwd=folder).stdout)["files"]
    source = (PROGRAMS / "sieve.c").read_text().splitlines()
    return {it["line_number"]: it["count"] for it in file["lines"]
            if re.fullmatch(r"\s+(?!for|continue)\w[^;]*;( /\*.*)?", source[it["line_number"] - 1])}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("compiler", ["gcc -O0", "gcc -O2", "clang -O0"])
def test_a_file_has_the_counts_of_gcov(gcov, compiler, way):
    counts = count(*way, "sieve.c", "--", build("sieve.c", compiler))
    # gcc -O2 copies this return onto three paths, and marks the statement on only one.
    exact = gcov.keys() - ({line_of("sieve.c", "return found")} if compiler == "gcc -O2" else set())
    assert len(exact) > 15 and {line: counts.get(line) for line in exact} == {line: gcov[line] for line in exact}


def test_lines_that_share_an_address_each_get_their_count():
    first, last = line_of("sieve.c", "first of the shared"), line_of("sieve.c", "last of the shared")
    counts = count("relay", "--", build("sieve.c"))
    assert [counts[line] for line in (first, first + 1, first + 2, last)] == [7] * 4


def test_ranges_limit_the_lines_and_several_may_be_given(gcov):
    composite, crossing = line_of("sieve.c", "composite"), line_of("sieve.c", "crossing")
    counts = count(f"sieve.c:{composite}+1", f"sieve.c:{crossing - 1}-{crossing}", "--", build("sieve.c", "gcc -O0"))
    assert counts == {line: gcov[line] for line in (composite, crossing - 1, crossing)}


def test_the_text_has_counts_bars_and_marks(gcov):
    text = lineprobe("lines", "sieve", "--", build("sieve.c", "gcc -O0")).stdout
    crossing = line_of("sieve.c", "crossing")
    assert re.search(r"^sieve in /.*/sieve.c: \d+ of \d+ lines ran$", text, re.M)
    assert re.search(rf"^ *{gcov[crossing]} #{{10}} +{crossing} {{26}}steps \+= 2;", text, re.M)
    assert re.search(r'^ +0 never +\d+ +puts\("impossible"\)', text, re.M) and text.count("0 never") == 1


@pytest.mark.parametrize("way", WAYS)
def test_threads_and_children_count(way):
    program = build("computed_loads.c", "gcc -O2 -D_GNU_SOURCE")
    result = lineprobe("lines", "--format", "json", *way, "visit", "--", program)
    visits = len(re.findall(r"^\d+ -?\d+ \w+ \d+$", result.stderr, re.M))
    assert visits == 24 and set(counts_in(result.stdout).values()) == {visits}


def test_another_process_on_the_same_lines_does_not_count():
    with started(obedient()) as ours, started(obedient()) as theirs:
        ask(ours, "tick 1"), ask(theirs, "tick 1")
        with attached(ours.pid, "lines", "--format", "json", "tick") as first, \
                attached(theirs.pid, "lines", "--format", "json", "tick") as second:
            ask(ours, "tick 3"), ask(theirs, "tick 50"), ask(ours, "fork 4")
            first.send_signal(signal.SIGINT), second.send_signal(signal.SIGINT)
            assert set(counts_in(finish(first)[0]).values()) == {7}
            assert set(counts_in(finish(second)[0]).values()) == {50}


@pytest.mark.parametrize("way", WAYS)
def test_a_thousand_sites_on_several_pages_are_told_apart(tmp_path, way):
    lines = range(3, 1003)
    (tmp_path / "long.c").write_text("\n".join([
        "volatile int total;",
        "void work(int from) { switch (from) {",
        *(f"case {line}: total += {line};" for line in lines),
        "} }",
        "int main(void) { for (int from = 3; from < 1003; from += 25) work(from); }\n"]))
    counts = count(*way, "work", "--", build(tmp_path / "long.c", "gcc -O0"))
    assert [counts[line] for line in lines] == [(line - 3) // 25 + 1 for line in lines]


def test_after_losses_no_line_is_said_never_to_have_run():
    program = build("sieve.c", "gcc -O0")
    stalling = f"kill -STOP $PPID; {program}; kill -CONT $PPID"
    text = lineprobe("lines", "--no-bpf", "-m", 1, "-x", program, "sieve", "--", "sh", "-c", stalling).stdout
    assert "hits were lost" in text and "0 unknown" in text and "0 never" not in text


def test_mistakes_are_explained():
    program = build("sieve.c")
    assert "no lines to count" in lineprobe("lines", "--", program, status=2).stderr
    assert "sieve" in lineprobe("lines", "seive", "--", program, status=1).stderr
    assert "sieve.c:1-2" in lineprobe("lines", "sieve.c:1-2", "--", program, status=1).stderr
