"""Session files, run for real."""
import json
import os
import re
import signal
from xml.etree import ElementTree

import pytest
from harness import LINEPROBE, build, lineprobe, run, script
from sessions import ask, finish, obedient, started


def saved(folder, *lines):
    path = folder / "test.probes"
    path.write_text("".join(line + "\n" for line in lines))
    return path


def verdicts(text):
    return {each["text"]: each for each in json.loads(text)["expectations"]}


def test_expectations_on_counts_values_and_durations(tmp_path):
    holding = ["t.count == 10", "t.lost == 0", "t.n.min == 0", "t.n.max <= 9", "t.n.sum == 45", "t.n.mean == 4.5",
               "t.n.p50 == 4", "t.n.first == 0", "t.n.last == 9", "t.n < 10", 't.label == "tock"', "odd.parity == ODD",
               "odd.count * 2 == t.count", "sleep.count == 2", "sleep.unpaired == 0", "sleep.min >= 5ms",
               "sleep.max >= 0.02s", "sleep.p99 < 1m", "status == 0"]
    failing = {"t.count > 10": (10, 10), "t.n.max < 3 + 2": (9, 5), "t.n != 7": (7, 7), "never.n.max < 1": (None, 1),
               "t.parity == EVEN": ("ODD", "EVEN"), "t.label.max > 0": (None, 0)}
    path = saved(tmp_path, "probe t=tick n parity label", "probe odd=tick parity if n % 2",
                 "probe never=tick n if n < 0", "probe begin=nap", "probe end=nap%return", "span sleep begin end",
                 f"run {obedient()} tick 10 nap 5 nap 20", *(f"expect {text}" for text in [*holding, *failing]))
    found = verdicts(lineprobe("run", path, "--format", "json", status=3).stdout)
    assert [text for text in found if found[text]["passed"]] == holding
    assert {text: (found[text]["actual"], found[text]["expected"]) for text in failing} == failing


def test_the_return_of_a_rejected_call_does_not_end_a_span_that_threw(tmp_path):
    lineprobe("run", saved(tmp_path, "probe begin=attempt if number != 1", "probe end=attempt%return",
                           "span call begin end", f"run {build('timed_throws.cc', 'g++ -O2')}",
                           "expect end.count == 2", "expect call.count == 1", "expect call.unpaired == 1"))


def test_a_span_of_a_recursive_function_pairs_a_call_with_its_own_return(tmp_path):
    lineprobe("run", saved(tmp_path, "probe begin=nest if level == 20", "probe end=nest%return level",
                           "span call begin end", f"run {build('timed_work.c')} nest 20", "expect call.count == 1",
                           "expect call.max >= 21ms", "expect call.unpaired == 0"), "-o", tmp_path / "capture")
    fields = [hit["fields"] for hit in script(tmp_path / "capture")]
    assert fields == [{}, *({"level": level} for level in range(21))]


def test_a_span_pairs_by_key_across_threads(tmp_path):
    lineprobe("run", saved(tmp_path, "probe submit ticket", "probe complete ticket",
                           "span job submit complete key ticket", f"run {build('timed_work.c')} queue",
                           "expect job.count == 4", "expect job.unpaired == 1", "expect job.max >= 8ms"))


def test_text_junit_and_reports_with_variables(tmp_path):
    path = saved(tmp_path, "set limit 10", f"target {obedient()}", "probe t=tick n parity",
                 f"run sh -c '{obedient()} tick ${{count}} >/dev/null'", "expect t.n.max < ${limit}",
                 "expect t.count > 0", "report --sort parity -n")
    passing = lineprobe("run", path, "count=3").stdout
    assert re.search(r" 2 +EVEN", passing) and "2 of 2 expectations hold" in passing
    failing = lineprobe("run", path, "count=6", "-D", "limit=4", "--junit", tmp_path / "junit.xml", status=3).stdout
    assert f"FAIL  {path}:5: t.n.max < 4: expected < 4, actual 5" in failing
    suite = ElementTree.parse(tmp_path / "junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert [(case.get("name"), len(case)) for case in suite] == [("t.n.max < 4", 1), ("t.count > 0", 0)]


def test_a_failed_workload_has_its_own_status(tmp_path):
    start = [f"target {obedient()}", "probe tick", "expect tick.count == 1"]
    assert "status 5" in lineprobe("run", saved(tmp_path, *start, f"run {obedient()} exit 5"), status=4).stdout
    assert "not found" in lineprobe("run", saved(tmp_path, *start, "run no-such-command"), status=4).stderr
    failed = lineprobe("run", saved(tmp_path, "probe tick", "run no-such-command"), "--format", "json", "--junit",
                       tmp_path / "junit.xml", status=4)
    assert "test.probes:2:5:" in failed.stderr and "not found" in json.loads(failed.stdout)["workload"]["failure"]
    assert ElementTree.parse(tmp_path / "junit.xml").find("testsuite").get("errors") == "1"
    lineprobe("run", saved(tmp_path, *start, f"run {obedient()} tick 1 exit 5", "expect status == 5"))


def test_lost_hits_fail_only_what_they_could_change(tmp_path):
    expected = {"t.count > 0": True, "t.count <= 5001": True, "t.n.max >= 0": True, "t.n.min <= 0": True,
                "t.count < 5001": False, "t.n.max < 9999": False, "t.n.p50 < 9999": False, "t.n >= 0": False}
    path = saved(tmp_path, "probe t=tick n", *(f"expect {text}" for text in expected))
    with started(obedient()) as target, started(LINEPROBE, "run", path, "--format", "json", "-m", 1,
                                                "--budget", "off", "-p", target.pid) as session:
        assert "tracing" in session.stderr.readline()
        ask(target, "tick 1")
        session.send_signal(signal.SIGSTOP)
        ask(target, "tick 5000")
        session.send_signal(signal.SIGCONT)
        target.stdin.close()
        found = verdicts(finish(session, status=3)[0])
    assert {text: found[text]["passed"] for text in found} == expected
    assert "lost hits could change" in found["t.count < 5001"]["remark"]


def test_a_pid_and_a_time_limit(tmp_path):
    with started(obedient(), "steady", 100000) as target:
        lineprobe("run", saved(tmp_path, "probe tick", "pid ${pid}", "for 300ms", "expect tick.count > 0"),
                  f"pid={target.pid}")
        assert target.poll() is None


def test_a_baseline(tmp_path):
    path = saved(tmp_path, "probe t=tick n", f"run {obedient()} tick ${{count}}", "expect t.count <= baseline + 10%",
                 "expect t.n.max < baseline.t.count * 2")
    old = tmp_path / "old"
    assert f"{path}:3:8: this needs a baseline" in lineprobe("run", path, "count=10", status=2).stderr
    lineprobe("run", path, "count=10", "--no-baseline", "-o", old)
    lineprobe("run", path, "count=11", "--baseline", old)
    found = verdicts(lineprobe("run", path, "count=12", "--baseline", old, "--format", "json", status=3).stdout)
    assert [(each["passed"], each["actual"], each["expected"]) for each in found.values()] == [
        (False, 12, 11), (True, 11, 20)]
    renamed = saved(tmp_path, "probe u=tick", f"run {obedient()}", "expect u.count == baseline")
    assert "has no probe 'u'" in lineprobe("run", renamed, "--baseline", old, status=1).stderr


@pytest.mark.parametrize("inserted, complaint", [("\tn++;\n", "now reads 'n++;'"), ("\t/* no code */\n", "")])
def test_a_pin_says_where_its_text_went(inserted, complaint, tmp_path):
    source = tmp_path / "job.c"
    path = saved(tmp_path, "target ${here}/job", "probe main:2 n", 'pin "n*=3;"')

    def check(extra, status):
        source.write_text(f"int main(int n, char **words)\n{{\n{extra}\tn *= 3;\n\treturn n;\n}}\n")
        run("gcc", "-g", source, "-o", tmp_path / "job")
        return lineprobe("run", "--check", path, status=status).stderr

    check("", 0)
    said = check(inserted, 1)
    assert complaint in said and "the pinned text is now at job.c:4, which is main:3" in said


@pytest.mark.parametrize("line, place, status", [
    ("probe tick nothing", "3:12", 1),
    ("expect tock.count > 0", "3:8", 2),
    ("expect t.m.max > 0", "3:10", 2),
    ("target /absent\nprobe tick", "3:8", 1),
    ("span s t u", "3:10", 2),
    ("report --sort", "3:8", 2),
    ("report --sort sym,n,t.n\nreport --sort sym,m", "4:8", 2),
    ("probe u=nap\nreport --sort u.n", "4:8", 2),
])
def test_check_finds_faults_without_running(line, place, status, tmp_path):
    start = ["probe t=tick n", f"run {obedient()} tick 7"]
    assert re.fullmatch(r"t in \S+obedient: .*\n", lineprobe("run", "--check", saved(tmp_path, *start)).stdout)
    result = lineprobe("run", "--check", saved(tmp_path, *start, line), status=status)
    assert f"test.probes:{place}: " in result.stderr and not result.stdout


def test_a_file_from_windows_reads_the_same_and_nothing_is_left(tmp_path):
    path = tmp_path / "test.probes"
    path.write_bytes(f"\ufeffprobe\tt=tick\tn \r\n\r\n\trun {obedient()}\ttick 2\r\nexpect t.n.max == 1".encode())
    result = lineprobe("run", path, cwd=tmp_path, env={**os.environ, "TMPDIR": str(tmp_path)})
    assert "1 of 1 expectations hold" in result.stdout and os.listdir(tmp_path) == ["test.probes"]


def test_a_fraction_in_the_file_equals_the_same_fraction_in_the_program(tmp_path):
    holding = ["d.cost == 0.1", "d.cost <= 0.1", "d.cost.max == 0.1", "d.cost.min * 3 > 0.29",
               "s.share == 0.1", "s.share.max <= 0.1"]
    path = saved(tmp_path, "probe d=serve r->cost if r->cost == 0.1", "probe s=serve r->share if r->share == 0.1f",
                 f"run {build('conditions.c')}",
                 *(f"expect {text}" for text in [*holding, "d.cost != 0.1", "d.cost.max > 0.1"]))
    found = verdicts(lineprobe("run", path, "--format", "json", status=3).stdout)
    assert [text for text in found if found[text]["passed"]] == holding


def test_members_and_enumerators_are_checked_against_the_types(tmp_path):
    source = tmp_path / "job.c"
    source.write_text("""enum state { DONE, FAILED, HUGE = -1UL };
                         struct job { struct { enum state state; } inner; int size; };
                         void finish(struct job *job) {}
                         int main(void) { finish(&(struct job){ { 7 } }); finish(&(struct job){ { HUGE } }); }""")
    run("gcc", "-g", source, "-o", tmp_path / "job")

    def expecting(*texts, status):
        return lineprobe("run", saved(tmp_path, "probe f=finish j=*job", "run ${here}/job",
                                      *(f"expect {text}" for text in texts)), status=status).stderr

    expecting("f.j.inner.state != FAILED", f"f.j.inner.state.max == {2**64 - 1}", "f.j.size.max == 0", status=0)
    expecting("f.j.inner.state == HUGE", status=3)
    said = expecting("f.j.inner.state != FAILD", status=2)
    assert ":3:27: j.inner.state is never 'FAILD'" in said and "it has DONE, FAILED, HUGE" in said
    said = expecting("f.j.inner.stat.count == 0", status=2)
    assert ":3:18: j.inner has no member 'stat'" in said and "it has state" in said
