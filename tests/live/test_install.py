"""What `make install` and `make deb` deliver, used from outside the checkout."""
import os
import pty
import re
import select
import time

import pytest

from harness import PROGRAMS, ROOT, build, json_lines, run
from sessions import ask, code_of, obedient, probes_of, started, wait_until

EXAMPLES = ROOT / "Documentation" / "examples"
SHOP = EXAMPLES / "shop.c"
pytestmark = pytest.mark.xdist_group("make")


def make(*words):
    return run("make", "-s", "-C", ROOT, *words, timeout=900, env={**os.environ, "MAKEFLAGS": "", "MAKELEVEL": "0"})


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    make("install", "DESTDIR=/", f"PREFIX={folder}")
    return folder


def test_uninstall_removes_all_that_install_made(tmp_path):
    stage = tmp_path / "with blank"
    make("install", f"DESTDIR={stage}", "PREFIX=/usr")
    assert {"bin/lineprobe", "lib/liblineprobe.a", "lib/liblineprobe.so", "lib/pkgconfig/lineprobe.pc",
            "include/lineprobe/lineprobe.h", "share/man/man1/lineprobe.1", "share/man/man3/liblineprobe.3",
            "share/man/man7/lineprobe-specs.7"} <= files_under(stage / "usr")
    make("uninstall", f"DESTDIR={stage}", "PREFIX=/usr")
    assert files_under(tmp_path) == set()


def test_the_packaged_program_traces(tmp_path):
    make("deb")
    (package,) = (ROOT / "build").glob("lineprobe_*.deb")
    assert "libdw1" in run("dpkg-deb", "-f", package, "Depends").stdout
    run("dpkg-deb", "-x", package, tmp_path)
    program = tmp_path / "usr" / "bin" / "lineprobe"
    printed = run(program, "record", "charge%return $retval", "--", build(SHOP, "gcc -O0"), cwd=tmp_path).stdout
    hits = json_lines(run(program, "script", "--format", "json", cwd=tmp_path).stdout)
    assert sum(hit["fields"]["retval"] for hit in hits) == int(printed)


def test_each_command_has_a_man_page_with_all_its_flags(prefix):
    program = prefix / "bin" / "lineprobe"
    commands = re.findall(r"^  (\w+)", run(program, "--help").stdout.split("commands:")[1].split("\n\n")[0], re.M)

    def page(name):
        return run("man", "-l", prefix / "share/man/man1" / f"{name}.1", env={**os.environ, "MANWIDTH": "2000"}).stdout
    assert "record" in commands
    pages, overview, undocumented = {name: page(f"lineprobe-{name}") for name in commands}, page("lineprobe"), {}
    for command in commands:
        # Flags that many commands share stand once, on a page that the others point to.
        text = pages[command]
        text += "".join(pages[other] for other in ("record", "report", "script") if f"lineprobe-{other}" in text)
        flags = re.findall(r"^  (?:-., |    )(--[a-z-]+)", run(program, command, "--help").stdout, re.M)
        undocumented[command] = [flag for flag in flags if flag not in text + overview]
    assert undocumented == {command: [] for command in commands}


def compile_example(prefix, name, folder, compiler="gcc -std=c99", static=False, sources=EXAMPLES):
    flags = run("pkg-config", "--cflags", "--libs", *["--static"] * static, "lineprobe",
                env={**os.environ, "PKG_CONFIG_PATH": str(prefix / "lib" / "pkgconfig")}).stdout
    run(*compiler.split(), "-Wall", "-Wextra", "-pedantic", "-Werror", sources / f"{name}.c",
        *flags.replace("-llineprobe", "-l:liblineprobe.a" if static else "-llineprobe").split(),
        f"-Wl,-rpath,{prefix}/lib", "-o", folder / name)
    return folder / name


def test_the_resolve_example_agrees_with_addr2line(prefix, tmp_path):
    example, shop = compile_example(prefix, "resolve", tmp_path, "g++ -x c++"), build(SHOP, "gcc -O0")
    address, place = run(example, shop, "charge:3").stdout.split()
    assert run("addr2line", "-e", shop, address).stdout.strip() == place
    assert "column 8: " in run(example, shop, "charge:", status=1).stderr


@pytest.mark.parametrize("compiler, static", [("gcc -std=c99", False), ("gcc -std=c99", True), ("gcc -static", True)])
def test_the_sum_example_agrees_with_the_program(prefix, tmp_path, compiler, static):
    example = compile_example(prefix, "sum", tmp_path, compiler, static)
    printed, summary = run(example, "charge%return value=$retval", build(SHOP, "gcc -O0")).stdout.splitlines()
    assert summary == f"sum {printed}, 0 hits lost"


def test_the_watch_example_adds_and_removes_probes_in_a_running_process(prefix, tmp_path):
    def order(line):
        watch.stdin.write(line + "\n")
        watch.stdin.flush()
        return watch.stdout.readline().strip()

    def hits(count):
        return [watch.stdout.readline().strip() for _ in range(count)]
    with started(obedient()) as target:
        ask(target, "tick 0")
        clean = code_of(target.pid)
        with started(compile_example(prefix, "watch", tmp_path), target.pid) as watch:
            assert order("+tick n") == "+ tick"
            ask(target, "old 2")
            assert hits(2) == ['tick {"n":0}', 'tick {"n":1}']

            assert order("+tick nothing").startswith("! ")
            assert order("+left=nap%return milliseconds if milliseconds * 2 == total * 0 + 4") == "+ left"
            ask(target, "nap 1")
            ask(target, "nap 2")
            ask(target, "fork 1")
            assert hits(2) == ['left {"milliseconds":2}', 'tick {"n":0}']

            assert order("-tick") == "- tick" and order("-tick") == "! this tracer has no probe 'tick'"
            ask(target, "tick 5")
            ask(target, "nap 2")
            assert hits(1) == ['left {"milliseconds":2}']
            assert order("-left") == "- left"
            assert code_of(target.pid) == clean and probes_of(watch.pid) == []

            assert order("+tick n if n * n == total * 0 + 9") == "+ tick_1"
            ask(target, "thread 5")
            assert hits(1) == ['tick_1 {"n":3}']
            assert watch.communicate(timeout=60) == ("", "") and watch.returncode == 0
        assert code_of(target.pid) == clean and probes_of(watch.pid) == []


def test_a_tracer_can_have_a_budget_and_takes_probes_while_it_is_lifted(prefix, tmp_path):
    with started(build("flat_out.c")) as target:
        target.stdout.readline()
        clean = code_of(target.pid)
        with open(tmp_path / "hits", "w") as hits, started(compile_example(prefix, "watch", tmp_path), target.pid,
                                                           stdout=hits) as watch:
            for order in "+work i if i < 0", "+late=work i":
                print(order, file=watch.stdin, flush=True)
                wait_until(lambda: code_of(target.pid) != clean)
                wait_until(lambda: code_of(target.pid) == clean)
            wait_until(lambda: 'late {"i":' in (tmp_path / "hits").read_text())
            watch.communicate(timeout=60)
    assert 0 < float(re.search(r"observed (\S+) of the time", (tmp_path / "hits").read_text())[1]) < 1


def test_the_walk_example_sees_fields_stacks_and_damage(prefix, tmp_path):
    example, capture = compile_example(prefix, "walk", tmp_path), tmp_path / "capture"
    run(prefix / "bin" / "lineprobe", "record", "-g", "-o", capture, "charge order->item", "--", build(SHOP, "gcc -O0"))
    walked = re.findall(r'^charge {"item":"(\w+)"} < charge < main < ', run(example, capture).stdout, re.M)
    assert walked == re.findall(r'{ "(\w+)"', SHOP.read_text())

    whole = capture.read_bytes()
    capture.write_bytes(whole[:whole.index(b"cocoa")])
    cut_short = run(example, capture, status=1)
    assert "cut short" in cut_short.stderr
    assert len(cut_short.stdout.splitlines()) == walked.index("cocoa")


def test_the_callers_locale_changes_no_number(prefix, tmp_path):
    (tmp_path / "charmap").write_text("<code_set_name> ASCII\nCHARMAP\n<U0000>..<U007F> \\x00\nEND CHARMAP\n")
    (tmp_path / "source").write_text('LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n')
    run("localedef", "-c", "-f", tmp_path / "charmap", "-i", tmp_path / "source", tmp_path / "comma", status=None)
    example = compile_example(prefix, "local_numbers", tmp_path, sources=PROGRAMS)
    printed = run(example, "serve r->cost if r->cost == -2.5", build("conditions.c"),
                  env={"LOCPATH": str(tmp_path), "LC_NUMERIC": "comma"}).stdout
    assert set(printed.splitlines()) == {'{"cost":-2.5}', "0,5"}


def test_the_installed_pages_link_only_to_installed_files(prefix):
    folder = prefix / "share/doc/lineprobe"
    links = {(page.parent / link).resolve() for page in folder.rglob("*.md")
             for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())}
    assert folder / "man/lineprobe-probe.1.md" in links and [link for link in links if not link.exists()] == []


def test_the_library_exports_what_it_promised(prefix):
    def symbols(library, flag):
        return run("nm", flag, "--defined-only", "--format=just-symbols", prefix / "lib" / library).stdout.split()
    promised = (ROOT / "tests" / "released" / "symbols.txt").read_text().split()
    exported = {name for name in symbols("liblineprobe.so", "-D") if not name.startswith("LINEPROBE_")}
    assert {name for name in exported if name.endswith("@LINEPROBE_0.1")} == set(promised)
    declared = re.findall(r"^\w.*\b(lp_\w+)\(.*\n", (prefix / "include/lineprobe/lineprobe.h").read_text(), re.M)
    assert {name.split("@")[0] for name in exported} == set(declared) - {"lp_hit_callback"}
    assert [name for name in symbols("liblineprobe.a", "-g") if not name.startswith("lp_")] == []


def type_into(shell, set_up, keys):
    """The words of the command line after some keys, in a real interactive shell."""
    pid, terminal = pty.fork()
    if pid == 0:
        os.execvpe(shell[0], shell, {**os.environ, "TERM": "dumb", "HISTFILE": "/dev/null"})

    def read_until(pattern):
        screen, deadline = "", time.monotonic() + 60
        while not (found := re.search(pattern, screen)):
            assert select.select([terminal], [], [], max(0, deadline - time.monotonic()))[0], screen
            screen += os.read(terminal, 4096).decode(errors="replace")
        return found[0]
    try:
        os.write(terminal, f"{set_up}; echo RE''ADY\n".encode())
        read_until(r"READY\s+\S")
        # Control-A goes to the start of the line, where a printf makes the line print its own words.
        os.write(terminal, f"{keys}\x01printf '<%s>' \n".encode())
        return re.findall("<(.*?)>", read_until(r"<lineprobe>\S*(?: \w+>)"))[1:]
    finally:
        os.close(terminal)
        os.waitpid(pid, 0)


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_completion(prefix, shell):
    shop, share = build(SHOP, "gcc -O0"), prefix / "share"
    argv, set_up, blank, quote = {
        "bash": (["bash", "--norc"], f". {share}/bash-completion/completions/lineprobe", "", ""),
        "zsh": (["zsh", "-f"], f"bindkey -e; fpath+={share}/zsh/site-functions; autoload compinit; compinit -uD",
                " ", "'"),
    }[shell]
    keys = f"lineprobe tra\t--form\tjson -x {shop} cha\t{blank}'charge:4 tot\t{quote}"
    assert type_into(argv, f"PATH={prefix}/bin:$PATH; {set_up}", keys) == [
        "trace", "--format", "json", "-x", str(shop), "charge", "charge:4 total"]
