"""Lasting probes in the real kernel: adding, listing and deleting them, and using them from other tools."""
import os
import re
import shutil
import subprocess
import uuid
from pathlib import Path

import pytest

import harness
from harness import KERNEL, build, json_lines, line_of, lineprobe, run

TRACEFS = Path("/sys/kernel/tracing")
LONG_NAME = "a_function_whose_name_is_far_longer_than_the_kernel_allows_an_event_to_be"


def defined(group):
    return [line for line in (TRACEFS / "uprobe_events").read_text().splitlines() if f":{group}/" in line]


def saved(group):
    return list(Path("/run/lineprobe").glob(f"{group}:*"))


def write_definition(line):
    with open(os.open(TRACEFS / "uprobe_events", os.O_WRONLY | os.O_APPEND), "w") as control:
        control.write(line + "\n")


def listed(group):
    return json_lines(lineprobe("probe", "-l", f"{group}:*", "--format", "json").stdout)


def column(hits, field):
    return [hit["fields"][field] for hit in hits]


@pytest.fixture
def group():
    """The group that probes on this test's copy of the program get."""
    name = f"probe_t{uuid.uuid4().hex[:10]}"
    yield name
    lineprobe("probe", "-f", "-d", f"{name}:*")
    assert (defined(name), saved(name)) == ([], [])


@pytest.fixture
def program(group, tmp_path):
    return Path(shutil.copy(build("orders.c", "gcc -O0"), tmp_path / group.removeprefix("probe_")))


def test_a_probe_is_added_listed_recorded_and_deleted(program, group):
    added = lineprobe("probe", "-x", program, "price:2", "order->quantity", "order->item")
    assert f"Added {group}:price_L2" in added.stdout and "1 site: price" in added.stdout
    assert lineprobe("probe", "-l", f"{group}:*").stdout.split() == \
        f"{group}:price_L2 (on price:2@orders.c in {program} with quantity item)".split()
    hits, _ = harness.trace("-e", f"{group}:price_L2", command=[program])
    assert [hit["fields"] for hit in hits] == [{"quantity": n, "item": "tea"} for n in range(1, 6)]
    assert lineprobe("probe", "-d", f"{group}:price_L2").stdout == f"Removed {group}:price_L2\n"
    assert (defined(group), saved(group)) == ([], [])
    assert "there is no probe" in lineprobe("probe", "-d", f"{group}:price_L2", status=1).stderr


def test_adding_says_which_copies_it_covers(program, group):
    added = lineprobe("probe", "-x", program, "taxed amount").stdout
    assert "2 sites" in added and "inlined in price" in added and "inlined in shipping" in added
    refusal = lineprobe("probe", "-x", program, "--max-probes", "1", "few=taxed", status=1)
    assert "2" in refusal.stderr
    lineprobe("probe", "-x", program, "--no-inlines", "none=taxed", status=1)
    assert [probe["event"] for probe in listed(group)] == ["taxed"]


def test_perf_records_it(program, group, tmp_path):
    lineprobe("probe", "-x", program, "-a", "price order->quantity", "-a", "price%return $retval")
    printed = run("perf", "record", "-B", "-N", "--no-bpf-event", "-o", tmp_path / "data", "-e", f"{group}:*",
                  "--", program).stdout
    seen = run("perf", "script", "-i", tmp_path / "data").stdout
    assert re.findall(r" (?:quantity|retval)=(\d+)", seen) == printed.split()


def test_a_bad_spec_adds_nothing(program, group):
    lineprobe("probe", "-x", program, "-a", "price", "-a", "no_such_function", status=1)
    assert defined(group) == []


def test_a_refusal_comes_in_the_kernels_words_and_takes_back_the_rest(program, group):
    refusal = lineprobe("probe", "-x", program, "-a", "shipping", "-a", "price $comm:u8", status=1).stderr
    assert f"the kernel refused the probe: {'$comm' if KERNEL > (6, 1) else ''}" in refusal  # 6.1 logs no reason
    assert (defined(group), saved(group)) == ([], [])


def test_a_name_that_exists_needs_force(program, group):
    lineprobe("probe", "-x", program, "price")
    assert "already exists" in lineprobe("probe", "-x", program, "price", status=1).stderr
    lineprobe("probe", "-x", program, "-f", "price")
    assert [probe["event"] for probe in listed(group)] == ["price", "price_1"]


def test_one_command_replaces_a_probe(program, group):
    lineprobe("probe", "-x", program, "price")
    lineprobe("probe", "-x", program, "-d", f"{group}:price", "-a", "price order->", status=2)
    assert listed(group)[0]["fields"] == []
    lineprobe("probe", "-x", program, "-d", f"{group}:price", "-a", "price discount")
    assert listed(group)[0]["fields"] == ["discount"]


def test_a_dry_run_changes_nothing(program, group):
    assert "Would add" in lineprobe("probe", "-n", "-x", program, "price").stdout
    assert defined(group) == []
    lineprobe("probe", "price", "-x", program)
    assert "Would remove" in lineprobe("probe", "-n", "-d", f"{group}:*").stdout
    assert len(defined(group)) == 1


def test_another_tools_probe_is_listed_and_left_alone(program, group):
    definition = lineprobe("probe", "-x", program, "-D", "shipping:2 weight").stdout.strip()
    write_definition(definition)
    before = defined(group)
    lineprobe("probe", "-x", program, "shipping_L2=price:2 weight=discount", status=1)
    lineprobe("probe", "-x", program, "price")
    assert "(on shipping:2@orders.c" in lineprobe("probe", "-l", f"{group}:ship*").stdout
    assert "spares 1 probe" in lineprobe("probe", "-d", f"{group}:*").stderr
    assert defined(group) == before
    lineprobe("probe", "-d", f"{group}:shipping_L2")
    assert defined(group) == []


def test_saved_recipes_are_not_used_for_a_reused_name(program, group):
    lineprobe("probe", "-x", program, "price discount")
    write_definition(f"-:{group}/price")
    write_definition(lineprobe("probe", "-x", program, "-D", "price=shipping weight").stdout.strip())
    hits, _ = harness.trace("-e", f"{group}:price", command=[program])
    assert [hit["fields"] for hit in hits] == [{"weight": 1}]


def test_a_helper_event_goes_with_its_probe(program, group):
    lineprobe("probe", "-x", program, "price%return discount $retval")
    (probe,) = listed(group)
    assert len(probe["events"]) == 2
    hits, printed = harness.trace("-e", f"{group}:price__return", command=[program])
    assert column(hits, "discount") == [1] * 5
    assert column(hits, "retval") == [int(word) for word in printed.split()[1::2]]
    lineprobe("probe", "-d", f"{group}:price__return")
    assert defined(group) == []


def test_a_probe_in_use_stays_whole(program, group):
    lineprobe("probe", "-x", program, "price")
    script = 'exec "$0" probe -d "$1"'
    refusal = lineprobe("record", "-o", "/dev/null", "-e", f"{group}:price", "--", "sh", "-c", script,
                        harness.LINEPROBE, f"{group}:price", status=1)
    assert "being recorded" in refusal.stderr
    assert listed(group)[0]["spec"] == "price"


def replace_by_rename(program):
    Path(shutil.copy(build("orders.c", "gcc -O0"), program.with_name("new"))).rename(program)


def replace_in_place(program):
    program.write_bytes(build("orders.c", "gcc -O2").read_bytes())


@pytest.mark.parametrize("change, words", [(replace_by_rename, "was replaced"), (replace_in_place, "replaced in place"),
                                           (Path.unlink, "was deleted")])
def test_a_replaced_binary_is_reported(program, group, change, words):
    lineprobe("probe", "-x", program, "price")
    os.utime(program)
    assert listed(group)[0]["stale"] is None
    change(program)
    assert words in lineprobe("probe", "-l", f"{group}:*").stdout
    assert words in lineprobe("record", "-o", "/dev/null", "-e", f"{group}:price", "--", "true", status=1).stderr


@pytest.mark.parametrize("folder", ["with blanks", "a#b", "voilà", "/".join(["long" * 60] * 15)], ids=range(4))
def test_awkward_paths_and_long_names(program, group, folder):
    (program.parent / folder).mkdir(parents=True)
    program = program.rename(program.parent / folder / program.name)
    lineprobe("probe", "-x", program, "-a", f"{LONG_NAME} {'v' * 40}=value", "-a", LONG_NAME)
    probes = listed(group)
    assert [probe["target"] for probe in probes] == [str(program)] * 2
    hits, _ = harness.trace("-e", f"{group}:*", command=[program])
    assert sorted(list(hit["fields"].items()) for hit in hits) == [[], [("v" * 40, 1)]]


def test_a_thousand_sites(group, tmp_path):
    source = tmp_path / "many.c"
    source.write_text("".join(f"int step{n}(int x) {{ return x + {n}; }}\n" for n in range(1000)) + "int main() {}\n")
    run("gcc", "-g", source, "-o", tmp_path / "many")
    lineprobe("probe", "-x", tmp_path / "many", f"{group}:steps=step* x")
    assert len(defined(group)) == len(listed(group)[0]["sites"]) == 1000


def test_target_ns_finds_the_file_that_the_process_sees(program, group, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    shutil.copy("/bin/true", outside / program.name)
    script = 'mount -t tmpfs none "$0" && cp "$1" "$0" && ln -s "$0/$2" "$0/link" && echo && read go && "$0/$2"'
    with subprocess.Popen(["unshare", "--mount", "sh", "-c", script, outside, program, program.name],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as inside:
        inside.stdout.readline()
        lineprobe("probe", "--target-ns", inside.pid, "-x", outside / "link", f"{group}:price=price")
        (probe,) = listed(group)
    assert (probe["target"], probe["stale"]) == (str(outside / program.name), None)
    assert probe["sites"][0]["srcline"].startswith("orders.c:")
    assert probe["sites"][0]["sym"] == "price"


def test_definitions_are_one_json_line_for_each_spec(program):
    result = lineprobe("probe", "-x", program, "-D", "price:2 discount", "-D", "nowhere", "price+", "taxed", "--format",
                       "json", status=2)
    line, missing, broken, inlined = json_lines(result.stdout)
    (site,) = line["sites"]
    wanted = line_of("orders.c", "first statement")
    assert (line["spec"], line["event"], site["sym"]) == ("price:2 discount", "price_L2", "price")
    assert (site["srcline"], site["unavailable"]) == (f"orders.c:{wanted}", [])
    assert re.search(rf"orders.c:{wanted}\b", run("addr2line", "-e", program, site["address"]).stdout)
    assert "nowhere" in missing["error"] and "hint" in missing
    assert broken["error"] == "expected an offset in bytes"
    assert len(inlined["sites"]) == 2


def test_a_definition_equals_perfs(program):
    spec = "price:2 discount"
    assert lineprobe("probe", "-x", program, "-D", spec).stdout.split()[:2] == \
        run("perf", "probe", "-x", program, "-D", spec).stdout.split()[:2]


def test_lines_are_numbered_where_they_can_be_probed(program):
    shown = lineprobe("probe", "-x", program, "-L", "price").stdout
    assert re.search(r"^ +2  \tint net = ", shown, re.MULTILINE)
    assert re.search(r"^ +\t/\* a line with no code", shown, re.MULTILINE)
    (listing,) = json_lines(lineprobe("probe", "-x", program, "-L", "price", "--format", "json").stdout)
    assert listing["lines"][0]["line"] == line_of("orders.c", "price starts")
    specs = [f"price:{line['relative']}" for line in listing["lines"]]
    answers = json_lines(lineprobe("probe", "-x", program, "--format", "json", "-D", *specs, status=1).stdout)
    assert [line["probeable"] for line in listing["lines"]] == ["sites" in answer for answer in answers]


def test_variables_and_their_filters(program):
    def names(*flags):
        (listing,) = json_lines(lineprobe("probe", "-x", program, "-V", "price:2", "--format", "json", *flags).stdout)
        return {variable["name"] for variable in listing["sites"][0]["variables"]}

    assert names() == {"order", "discount", "net"}
    assert "unit_price" in names("--externs")
    assert names("--filter", "!(d* | net)") == {"order"}
    assert re.search(r"int\tdiscount\t.*@<price\+", lineprobe("probe", "-x", program, "-V", "price", "--range").stdout)


def test_functions_are_those_of_nm(program):
    known = {line.split()[2] for line in run("nm", "--defined-only", program).stdout.splitlines() if " T " in line}
    assert known <= set(lineprobe("probe", "-x", program, "-F", "*").stdout.split())
    assert "_start" not in lineprobe("probe", "-x", program, "-F").stdout.split()
    assert lineprobe("probe", "-F", "--filter", "price | ship*", "-x", program).stdout == "price\nshipping\n"


@pytest.mark.parametrize("argv, words", [
    ([], "no spec"),
    (["-l", "-F"], "-F cannot be used with -l"),
    (["-d", "x", "-L", "y"], "-d cannot be used with -L"),
    (["--externs", "main"], "need -V"),
    (["-F", "(a"], "expected ')'"),
    (["--cache", "-l"], "--cache is not supported"),
    (["-x", "a", "-D", "main", "-x", "b"], "no spec follows"),
    (["-D", "t.c:3+4"], "a line cannot have an offset\n  t.c:3+4\n       ^\n"),
])
def test_bad_usage(argv, words):
    assert words in lineprobe("probe", *argv, status=2).stderr


@pytest.mark.parametrize("spec, words", [("-x {} price", "CONFIG_UPROBE_EVENTS"), ("vfs_read", "CONFIG_KPROBE_EVENTS")])
def test_a_kernel_without_probes_says_what_it_lacks(program, spec, words):
    lineprobe("probe", "-l")  # mounts tracefs, which an empty folder then hides from one process
    script = f'mount -t tmpfs none {TRACEFS} && exec "$0" probe {spec.format(program)}'
    assert words in run("unshare", "--mount", "sh", "-c", script, harness.LINEPROBE, status=1).stderr


def test_without_privilege_only_changes_are_refused(program, group):
    def as_nobody(*argv, status=0):
        # Open files reach across folders that nobody may enter.
        with open(harness.LINEPROBE) as tool, open(program) as target:
            return run(f"/proc/self/fd/{tool.fileno()}", "probe", "-x", f"/proc/self/fd/{target.fileno()}", *argv,
                       user="nobody", pass_fds=[tool.fileno(), target.fileno()], cwd="/", status=status)

    for mode in "-D", "-L", "-V", "-F", "-n":
        assert "price" in as_nobody(mode, "price").stdout
    assert "sudo" in as_nobody("price", status=1).stderr
    assert defined(group) == []
