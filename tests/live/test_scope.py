"""Whose hits count: children that were there before us, and processes in pid namespaces."""
import signal

import pytest
from harness import LINEPROBE, build, json_lines, line_of, run
from sessions import attached, finish, obedient, started


def serve_once(master):
    master.stdin.write("\n")
    master.stdin.flush()
    assert master.stdout.readline() == "\n"


def observe_pool(*argv, prefix=()):
    """What a session prints of one round of a pool that was already running, beside another one."""
    pool = build("pool.c")
    with started(*prefix, pool) as master, started(pool) as bystander:
        serve_once(master)
        with attached(master.pid, *argv) as session:
            serve_once(master)
            serve_once(bystander)
            session.send_signal(signal.SIGINT)
            return finish(session)[0]


def count_of(output, source, marker):
    (count,) = [row["count"] for answer in json_lines(output) for row in answer["lines"]
                if row["line"] == line_of(source, marker)]
    return count


@pytest.mark.parametrize("flags, depths", [([], [2, 2, 1, 1, 0]), (["--no-inherit"], [0])])
def test_existing_children_are_traced_unless_left_out(flags, depths):
    hits = json_lines(observe_pool("trace", "--format", "json", *flags, "serve depth"))
    assert [(hit["fields"]["depth"], hit["sym"], hit["comm"]) for hit in hits] == [(n, "serve", "pool") for n in depths]
    assert count_of(observe_pool("lines", "--format", "json", *flags, "serve"), "pool.c", "served +=") == len(depths)


def test_a_childs_program_is_searched_and_counted_in_its_own_pid_namespace():
    output = observe_pool("lines", "--format", "json", "serve", prefix=["unshare", "-pf", "--kill-child"])
    assert count_of(output, "pool.c", "served +=") == 5


@pytest.mark.parametrize("unshare", ["-pf", "-pf --mount-proc"])
def test_lines_counts_in_a_pid_namespace(unshare):
    result = run("unshare", *unshare.split(), LINEPROBE, "lines", "--format", "json", "tick", "--", obedient(),
                 "tick", 3, "fork", 4)
    assert count_of(result.stdout, "obedient.c", "/* the tick */") == 7


def test_the_proc_of_another_pid_namespace_is_not_believed():
    said = run("unshare", "-pf", LINEPROBE, "trace", "-x", obedient(), "tick", "-p", 2, status=1).stderr
    assert "/proc does not show the processes of this pid namespace" in said
