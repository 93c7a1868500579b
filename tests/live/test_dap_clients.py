"""lineprobe dap with clients that others wrote, and the ways for an editor that is not root to run it."""
import json
import os
import shutil
import tempfile
import tomllib
from pathlib import Path

import pytest

from dap import editor
from harness import BUILT, LINEPROBE, PROGRAMS, ROOT, build, line_of, run
from sessions import ask, obedient, started

EDITORS, CLIENTS = ROOT / "cli" / "editors", ROOT / "tests" / "editors"
PARCELS, WEIGHING = PROGRAMS / "parcels.c", line_of("parcels.c", "the weighing")
USER = 54321
AS_USER = f"setpriv --reuid {USER} --regid {USER} --clear-groups"
pytestmark = pytest.mark.xdist_group("editors")


def test_vs_codes_test_client(tmp_path):
    packages = BUILT / "npm"
    if not (packages / "node_modules/@vscode/debugadapter-testsupport").exists():
        run("npm", "install", "--ignore-scripts", "--prefix", packages, "@vscode/debugadapter-testsupport@1.68.0")
    # The extension's own script starts the adapter, with a sudo that does nothing.
    manifest = json.loads((EDITORS / "vscode/package.json").read_text())
    (tmp_path / "sudo").write_text(f'#!/bin/sh\nshift 2\nexec {LINEPROBE} "$@"\n')
    (tmp_path / "sudo").chmod(0o755)
    seen = json.loads(run(
        "node", CLIENTS / "vscode_client.js", EDITORS / "vscode" / manifest["contributes"]["debuggers"][0]["program"],
        build("parcels.c", "gcc -O0"), PARCELS, WEIGHING,
        env={**os.environ, "NODE_PATH": str(packages / "node_modules"),
             "PATH": f"{tmp_path}:{os.environ['PATH']}"}).stdout)
    assert (seen["point"]["verified"], seen["point"]["line"]) == (True, WEIGHING)
    assert [hit["output"] for hit in seen["hits"]] == [f"{n} of {{width=3, height=4}}\n" for n in (1, 2)]
    assert (seen["children"], seen["names"]) == (1, ["number", "parcel->size", "stack"])
    assert "never stops" in seen["refusal"]


def test_emacs_with_dap_mode(tmp_path):
    with started(obedient()) as target, started(
            "timeout", 60, "emacs", "--batch", "-f", "package-initialize", "-l", EDITORS / "emacs.el",
            "-l", CLIENTS / "emacs_client.el", LINEPROBE, PROGRAMS / "obedient.c", line_of("obedient.c", "the tick"),
            target.pid, env={**os.environ, "HOME": str(tmp_path)}) as emacs:
        emacs.stdin.write("{label} {n}\n")  # its prompt for the message
        emacs.stdin.close()
        said = []
        while not "".join(said).endswith("verified\n"):
            said.append(emacs.stderr.readline())
            assert said[-1], "".join(said)
        ask(target, "tick 3")
        target.stdin.close()
        assert emacs.stdout.read().endswith(": tock 0\ntock 1\ntock 2\n")


def test_helixs_template_is_a_request_that_works():
    debugger = tomllib.loads((EDITORS / "helix.toml").read_text())["language"][0]["debugger"]
    template = debugger["templates"][0]
    with started(obedient()) as target, editor([LINEPROBE, debugger["args"][-1]]) as it:
        it.ask(template["request"], **{key: value.format(target.pid) for key, value in template["args"].items()})
        assert it.ask("threads")["threads"][0]["id"] == target.pid


def unpacked_sshd():
    """Installing the package would start a server on the machine."""
    folder = BUILT / "openssh-server"
    if not (folder / "usr/sbin/sshd").exists():
        folder.mkdir(parents=True, exist_ok=True)
        run("apt-get", "download", "openssh-server", cwd=folder)
        run("dpkg-deb", "-x", *folder.glob("*.deb"), folder)
    return folder / "usr/sbin/sshd"


@pytest.fixture
def home():
    """A folder that the user can reach, with lineprobe and a program in it."""
    with tempfile.TemporaryDirectory() as name:
        shutil.copy(LINEPROBE, Path(name, "lineprobe"))
        shutil.copy(build("parcels.c", "gcc -O0"), name)
        os.chown(name, USER, USER)
        yield Path(name)


def as_user(home, command):
    """Runs it in a mount namespace in which the user exists, and has the line of sudoers that the guide gives."""
    (home / "passwd").write_text(f"root:x:0:0::/root:/bin/sh\nalice:*:{USER}:{USER}::{home}:/bin/sh\n")
    (home / "sudoers").write_text("Defaults !pam_acct_mgmt, !pam_session, !pam_setcred, !fqdn\n"
                                  f"alice ALL=(root) NOPASSWD: {home}/lineprobe dap\n")
    return ["unshare", "--mount", "sh", "-ec", f"cd {home}; mount --bind passwd /etc/passwd; "
            f"mount --bind sudoers /etc/sudoers; exec {AS_USER} {command}"]


def ssh_to_ourselves(home):
    """The server talks on its standard input and output, so nothing listens."""
    for key in "host_key", "key":
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / key)
        os.chown(home / key, USER, USER)
    (home / "key.pub").chmod(0o644)
    shutil.copy(unpacked_sshd(), home)
    server = (f"{home}/sshd -i -f /dev/null -h {home}/host_key -o StrictModes=no -o AuthorizedKeysFile={home}/key.pub")
    for part in unpacked_sshd().parents[1].glob("lib/openssh/sshd-*"):  # newer servers are several programs
        server += f" -o {part.name.replace('-', '')}Path={shutil.copy(part, home)}"
    return (f"ssh -F /dev/null -i key -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null "
            f"-o 'ProxyCommand={server}' server")


@pytest.mark.parametrize("way", ["sudo", "capabilities", "ssh"])
def test_an_editor_that_is_not_root_gets_hits_and_the_program_has_no_privilege(home, way):
    # The first of these stands in for a group that may use tracefs, and the second for a lower perf_event_paranoid.
    capabilities = "+dac_override,+sys_admin,+perfmon,+bpf"
    command = (f"--inh-caps {capabilities} --ambient-caps {capabilities} ./lineprobe dap" if way == "capabilities" else
               f"{ssh_to_ourselves(home) if way == 'ssh' else ''} sudo -n {home}/lineprobe dap")
    (home / "job").write_text("#!/bin/sh\ngrep CapEff /proc/self/status >&2\n")
    (home / "job").chmod(0o755)
    with editor(as_user(home, command)) as it:
        it.ask("launch", program=str(home / "parcels"), args=["2"], cwd="/")
        it.set("/on/a/laptop/parcels.c", {"line": WEIGHING, "logMessage": "{parcel->label} {number}"})
        it.ask("configurationDone")
        assert it.texts(2) == ['thé "vert" 0', 'thé "vert" 1']
        assert it.event("output", lambda body: body["category"] == "stdout")["output"] == f"/ {USER} unset\n"
    with editor(as_user(home, command)) as it:
        it.ask("launch", program=str(home / "job"))
        it.ask("configurationDone")
        assert int(it.event("output", lambda body: body["category"] == "stderr")["output"].split()[1], 16) == 0


def test_with_no_privilege_the_editor_is_told_what_to_run(home):
    with editor(as_user(home, "./lineprobe dap")) as it:
        assert "sudo -n lineprobe dap" in it.refusal("launch", program=str(home / "parcels"))
