"""lineprobe dap, with the tests' own client. test_dap_clients.py has those of others."""
import json
import os
import random
import re
import shutil
import time

import pytest

from dap import editor
from harness import PROGRAMS, SLOWDOWN, build, line_of, private_copy, run
from sessions import ask, code_of, obedient, probes_of, started, wait_until

PARCELS, OBEDIENT = PROGRAMS / "parcels.c", PROGRAMS / "obedient.c"
WEIGHING, TICK = line_of("parcels.c", "the weighing"), line_of("obedient.c", "the tick")


def launch(it, count, **more):
    it.ask("launch", program=str(build("parcels.c", "gcc -O0")), args=[str(count)], **more)


def run_to_the_end(it):
    it.ask("configurationDone")
    it.event("terminated")
    return [body["output"].rstrip("\n") for body in it.outputs() if "line" in body]


def test_a_launched_program_logs_from_its_start_and_its_values_expand(tmp_path):
    with editor() as it:
        message = "{{{number}}} {parcel->label} { area:x } {*parcel}"
        (early,) = it.set(PARCELS, {"line": WEIGHING, "logMessage": message})
        assert not early["verified"]
        launch(it, 2, cwd=str(tmp_path), env={"GREETING": "hello"})
        changed = it.event("breakpoint")["breakpoint"]
        assert (changed["id"], changed["verified"], changed["line"]) == (early["id"], True, WEIGHING)
        it.ask("configurationDone")
        first, second = it.hits(2)
        assert second["output"].startswith('{1} thé "vert" 0xc {label=')
        assert (first["source"]["path"], first["line"]) == (str(PARCELS), WEIGHING)
        assert it.event("exited") == {"exitCode": 3}
        assert it.event("output", lambda body: body["category"] == "stdout")["output"] == f"{tmp_path} 0 hello\n"

        values = it.expand(first)
        assert list(values) == ["number", "parcel->label", "area:x", "*parcel", "stack"]
        parcel = it.expand(values["*parcel"])
        assert [side["value"] for side in it.expand(parcel["size"]).values()] == ["3", "4"]
        assert [stamp["value"] for stamp in it.expand(parcel["stamps"]).values()] == ["7", "8", "9"]
        frames = [frame["value"] for frame in it.expand(values["stack"]).values()]
        assert frames[:2] == [f"weigh at parcels.c:{WEIGHING}", f"main at parcels.c:{line_of('parcels.c', 'weigh(&')}"]


def test_conditions_and_hit_conditions():
    wanted = {"3": [4], "== 3": [4], ">4": [8], ">=4": [6, 8], "<2": [0], "<=2": [0, 2], "%2": [2, 6],
              "!=1": [2, 4, 6, 8]}
    with editor() as it:
        launch(it, 10, stack=False)
        points = it.set(PARCELS, *({"line": WEIGHING, "condition": "number % 2 == 0", "hitCondition": text,
                                    "logMessage": text + ":{number}"} for text in wanted))
        assert [point["verified"] for point in points] == [True] * len(wanted)
        assert sorted(run_to_the_end(it)) == sorted(f"{text}:{n}" for text, numbers in wanted.items() for n in numbers)


def test_plain_and_function_breakpoints_log_what_is_in_scope():
    with editor(linesStartAt1=False) as it:
        launch(it, 1)
        it.set(PARCELS, {"line": WEIGHING - 1})
        entry, _, missing = it.ask("setFunctionBreakpoints", breakpoints=[
            {"name": "weigh"}, {"name": "weigh%return"}, {"name": "weight"}])["breakpoints"]
        assert entry["source"]["path"] == str(PARCELS)
        assert 0 <= entry["line"] + 1 - line_of("parcels.c", "long weigh") < 3
        assert not missing["verified"] and "weigh" in missing["message"].split("hint:")[1]
        entered, passed, left = run_to_the_end(it)
    assert "number=0" in entered and re.search("number=0.* area=12", passed) and "retval=12" in left


def test_a_point_that_cannot_be_placed_says_why_and_the_others_work():
    with editor() as it:
        launch(it, 1)
        *bad, good = it.set(PARCELS, {"line": WEIGHING - 1}, *({"line": WEIGHING, **more} for more in [
            {"logMessage": "{aera}"}, {"logMessage": "{area"}, {"condition": "area >"}, {"hitCondition": "%0"},
            {"logMessage": "fine"}]))
        reasons = ["has no code\nhint: ", "'aera'", "needs an expression", "expected", "number of hits"]
        for point, reason in zip(bad, reasons, strict=True):
            assert not point["verified"] and reason in point["message"]
        lines = [place["line"] for place in it.ask("breakpointLocations", source={"path": str(PARCELS)},
                                                   line=WEIGHING - 3, endLine=WEIGHING + 1)["breakpoints"]]
        assert lines == [WEIGHING - 3, WEIGHING, WEIGHING + 1]
        assert good["verified"] and run_to_the_end(it) == ["fine"]


def test_points_come_and_go_while_an_attached_process_runs(tmp_path):
    program = shutil.copy(obedient(), tmp_path / f"dap{os.getpid()}")
    with started(program) as target:
        ask(target, "tick 0")
        clean = code_of(target.pid)
        with editor() as it:
            it.ask("attach", name=program.name)
            assert it.ask("threads")["threads"][0]["id"] == target.pid
            point = {"line": TICK, "logMessage": "{label} {n}", "hitCondition": ">1"}
            (first,) = it.set(OBEDIENT, point)
            ask(target, "old 2")
            kept, _ = it.set(OBEDIENT, point, {"line": line_of("obedient.c", "total++"), "logMessage": "napped"})
            ask(target, "fork 1")
            ask(target, "nap 1")
            assert kept["id"] == first["id"] and it.set(OBEDIENT) == [] and code_of(target.pid) == clean
            ask(target, "tick 5")
            it.set(OBEDIENT, point)
            it.ask("disconnect")
            assert [body["output"] for body in it.outputs()] == ["tock 1\n", "tock 0\n", "napped\n"]
        assert code_of(target.pid) == clean and ask(target, "tick 1") == 1


@pytest.mark.parametrize("death", ["the editor's", "the adapter's"])
def test_the_probes_go_when_either_side_dies(death):
    with started(obedient()) as target:
        ask(target, "tick 0")
        clean = code_of(target.pid)
        with editor() as it:
            it.ask("attach", pid=str(target.pid))
            it.set(OBEDIENT, {"line": TICK})
            assert code_of(target.pid) != clean
            it.process.stdout.close() if death == "the editor's" else it.process.kill()
            it.process.wait(60)
            wait_until(lambda: not probes_of(it.process.pid))
            it.process.returncode, it.process.stdout = 0, None
        assert code_of(target.pid) == clean and ask(target, "tick 1") == 1


@pytest.mark.parametrize("request_", ["attach", "launch"])
def test_a_point_in_a_library_is_verified_when_that_is_loaded(request_):
    library = build("twice.c", "gcc -O0 -shared -fPIC")
    with started(obedient()) as target, editor() as it:
        if request_ == "attach":
            it.ask("attach", pid=target.pid)
        else:
            it.ask("launch", program=str(obedient()), args=["load", str(library), "nap", "50"] * 600)
        (point,) = it.set(PROGRAMS / "twice.c", {"line": line_of("twice.c", "return"), "logMessage": "hit"})
        assert (point["verified"], point["reason"]) == (False, "pending")
        it.ask("configurationDone")
        ask(target, f"load {library}")
        assert it.event("breakpoint")["breakpoint"]["verified"]
        warning = it.event("output", lambda body: "first hits may be missing" in body["output"])["output"]
        assert f'add {library} to "libraries"' in warning
        ask(target, f"load {library}")
        assert it.texts(1) == ["hit"]


@pytest.mark.parametrize("request_", [pytest.param("attach", id="attach_thorough"), "launch"])
def test_a_point_in_a_listed_library_sees_its_first_hit(request_):
    library = str(build("twice.c", "gcc -O0 -shared -fPIC"))
    words = ["load", library, "nap", "300", "load", library, "exit", "0"]
    with started(obedient()) as target, editor() as it:
        settings = {"pid": target.pid} if request_ == "attach" else {"program": str(obedient()), "args": words}
        assert "/nowhere.so" in it.refusal(request_, **settings, libraries=["/nowhere.so"])
        it.ask(request_, **settings, libraries=[library])
        at = {"line": line_of("twice.c", "return")}
        point, wrong = it.set(PROGRAMS / "twice.c", {**at, "logMessage": "{number}"}, {**at, "logMessage": "{nope}"})
        assert wrong["reason"] == "failed" and "'nope'" in wrong["message"]
        (entry,) = it.ask("setFunctionBreakpoints", breakpoints=[{"name": "twice%return"}])["breakpoints"]
        assert point["verified"] and entry["verified"]
        it.ask("configurationDone")
        if request_ == "attach":
            for line in f"load {library}", "nap 300", f"load {library}":
                ask(target, line)
        assert it.texts(4) == ["21", "twice: number=21 retval=42"] * 2
        assert not any("missing" in output["output"] for output in it.outputs())


@pytest.mark.parametrize("compiler", ["gcc -O0", "clang -O0"])
def test_the_editors_paths_need_not_be_the_builds(tmp_path, compiler):
    built, edited = tmp_path / "build", tmp_path / "my copy (1)"
    for folder in built, edited:
        folder.mkdir()
        shutil.copy(PARCELS, folder / "parcels.c")
    for name in "left", "right":
        (built / name).mkdir()
        (built / name / "side.c").write_text(f"int {name}(int x)\n{{\n\treturn x;\n}}\n")
    run(*compiler.split(), "-g", "parcels.c", "left/side.c", "right/side.c", "-o", "parcels", cwd=built)
    os.utime(edited / "parcels.c", (time.time() + 5,) * 2)
    with editor() as it:
        it.ask("launch", program="parcels", cwd=str(built), args=["1"], sourceMap={f"{built}/right/": "/mapped"})
        assert "say which with a sourceMap" in it.set("/elsewhere/side.c", {"line": 3})[0]["message"]
        assert [it.set(path, {"line": 3})[0]["verified"] for path in ("/x/left/side.c", "/mapped/side.c")] == [True] * 2
        (point,) = it.ask("setFunctionBreakpoints", breakpoints=[{"name": "right"}])["breakpoints"]
        assert point["source"]["path"] == "/mapped/side.c"

        def message(path, text):
            (point,) = it.set(path, {"line": WEIGHING, "logMessage": text})
            assert point["verified"]
            return point.get("message", "")
        assert message(edited / "parcels.c", "same") == ""
        (edited / "parcels.c").write_bytes(PARCELS.read_bytes().replace(b"\n", b"\r\n"))
        assert message(edited / "parcels.c", "line ends") == ""
        for folder in edited, built:
            (folder / "parcels.c").write_text("\n" + PARCELS.read_text())
            assert "differ" in message(folder / "parcels.c", folder.name)
        it.ask("configurationDone")
        assert {hit["source"]["path"] for hit in it.hits(2)} == {str(edited / "parcels.c"), str(built / "parcels.c")}


def test_a_flood_is_thinned_and_counted_and_hides_no_other_point():
    with editor() as it:
        launch(it, 20000, stack=False)
        it.set(PARCELS, {"line": WEIGHING, "logMessage": "{number}"},
               {"line": line_of("parcels.c", "return 3"), "logMessage": "the end"})
        *shown, last = run_to_the_end(it)
        missing = re.findall(r"(\d+) hits? (?:left out|were lost)", "".join(body["output"] for body in it.outputs()))
    assert last == "the end" and shown[:1000] == [str(n) for n in range(1000)]
    assert len(shown) < 10000 and len(shown) + sum(map(int, missing)) == 20000


def test_the_budget_protects_an_attached_process_even_while_the_editor_does_not_read():
    with started(build("flat_out.c")) as target, editor() as it:
        target.stdout.readline()
        clean = code_of(target.pid)
        # Under an emulator, this test's own polling takes time from the target in a way that the guest cannot see.
        it.ask("attach", pid=target.pid, **{"budget": 2} if SLOWDOWN > 1 else {})
        it.ask("setFunctionBreakpoints", breakpoints=[{"name": "work"}])
        for is_clean in True, False, True:
            wait_until(lambda: (code_of(target.pid) == clean) == is_clean)
        it.event("output", lambda body: "lifted and put back" in body["output"])
        it.ask("disconnect")
        assert "of the time" in it.outputs()[-1]["output"]


def test_a_point_in_a_file_that_is_overwritten_says_so_and_can_be_set_again(tmp_path):
    program = private_copy(build("parcels.c", "gcc -O1"), tmp_path)
    with editor() as it:
        it.ask("launch", program=str(program), args=["2"])
        point = {"line": WEIGHING, "logMessage": "{number}"}
        assert it.set(PARCELS, point)[0]["verified"]
        shutil.copyfile(build("parcels.c", "gcc -O0"), program)
        assert "overwritten" in it.event("breakpoint")["breakpoint"]["message"]
        assert it.set(PARCELS, point)[0]["verified"]
        assert run_to_the_end(it) == ["0", "1"] and it.event("exited") == {"exitCode": 3}


def test_what_makes_no_sense_is_refused():
    with editor() as it:
        for command in "pause", "next", "stepIn", "continue", "evaluate", "stackTrace":
            assert "never stops" in it.refusal(command, threadId=1)
        assert "does not support" in it.refusal("dance")
        assert "no process" in it.refusal("attach", pid=2**22 + 1) and '"pid"' in it.refusal("attach")
        assert "cannot run" in it.refusal("launch", program="/no/such/program")
        assert "cannot enter" in it.refusal("launch", program="true", cwd="/no/such/folder")
        assert '"line"' in it.refusal("setBreakpoints", source={"path": "a.c"}, breakpoints=[{"line": "3"}])
        assert "limit" in it.refusal("setBreakpoints", source={"path": "a.c"}, breakpoints=[{"line": 1}] * 1001)
        assert "no such values" in it.refusal("variables", variablesReference=7)
        launch(it, 1)
        assert "one target" in it.refusal("attach", pid=1)


@pytest.mark.parametrize("data", [
    b"Content-Length: 3\r\n\r\n{{{", b"Content-Length: 2\r\n\r\n[]", b"Content-Length: 0\r\n\r\n",
    b"Content-Length: -1\r\n\r\n", b"Content-Length: 99999999999999999999999\r\n\r\n", b"Hello: 1\r\n\r\n{}",
    b"Content-Length: 4\r\n\r\n\"\xff\xff\"", b"x" * 5000, b"Content-Length: 50000\r\n\r\n" + b"[" * 50000,
    b"Content-Length: 3000000\r\n\r\n" + b" " * 3000000], ids=range(10))
def test_a_malformed_message_gets_an_error_and_the_next_is_served(data):
    with editor() as it:
        it.write(data)
        assert it.response()["success"] is False
        assert it.ask("threads") == {"threads": []}


def test_arguments_of_any_shape_get_an_answer():
    chance = random.Random(20)
    keys = ["source", "path", "breakpoints", "line", "endLine", "column", "logMessage", "condition", "hitCondition",
            "name", "variablesReference", "start", "count"]

    def anything(depth):
        if depth and chance.random() < 0.6:
            return chance.choice([{key: anything(depth - 1) for key in chance.sample(keys, 6)}, [anything(depth - 1)]])
        return chance.choice([None, True, -1, 0, WEIGHING, 2**31 - 2, 2**62, 1.5,
                              "", "{", "}{\\", "a b:\n", str(PARCELS)])
    with editor() as it:
        launch(it, 1)
        for _ in range(300):
            arguments = {key: anything(3) for key in keys}
            if chance.random() < 0.7:
                arguments["source"] = {"path": str(PARCELS)}
            it.send(chance.choice(["setBreakpoints", "setFunctionBreakpoints", "breakpointLocations", "variables"]),
                    **arguments)
            assert it.response()["request_seq"] == it.seq, json.dumps(arguments)
