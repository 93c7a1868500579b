"""Loads trace-event JSON into Chromium's own viewer, chrome://tracing, through the browser's debugging pipe."""
import fcntl
import json
import os
import subprocess

IMPORT = """(async text => {
    while (!window.tr?.importer?.Import || !window.tr.e?.importer?.TraceEventImporter)
        await new Promise(resolve => setTimeout(resolve, 50));
    const model = new tr.Model();
    new tr.importer.Import(model).importTraces([text]);
    const describe = slice => ({title: slice.title, milliseconds: slice.duration, args: slice.args});
    return {warnings: model.importWarnings.map(warning => warning.message),
            threads: model.getAllThreads().map(thread => ({name: thread.name,
                slices: thread.sliceGroup.slices.map(describe), async: thread.asyncSliceGroup.slices.map(describe)}))};
})(%s)"""


def view(text, folder):
    """The viewer's warnings, and its threads with their slices."""
    (their_input, commands), (answers, their_output) = os.pipe(), os.pipe()

    def use_descriptors_3_and_4():
        for number, copy in enumerate([fcntl.fcntl(end, fcntl.F_DUPFD, 100) for end in (their_input, their_output)], 3):
            os.dup2(copy, number)

    browser = subprocess.Popen(
        ["timeout", "100", "chromium", "--headless", "--disable-gpu", "--no-first-run", "--remote-debugging-pipe",
         "--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND",
         f"--user-data-dir={folder / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)],
        preexec_fn=use_descriptors_3_and_4, close_fds=False, stderr=subprocess.DEVNULL)
    os.close(their_input)
    os.close(their_output)
    with open(commands, "wb", buffering=0) as writer, open(answers, "rb") as reader:
        def call(method, session=None, **parameters):
            command = {"id": 1, "method": method, "params": parameters, **({"sessionId": session} if session else {})}
            writer.write(json.dumps(command).encode() + b"\0")
            while True:
                message = json.loads(b"".join(iter(lambda: reader.read(1) or b"\0", b"\0")))
                if "id" in message:
                    return message["result"]

        target = call("Target.createTarget", url="about:blank")["targetId"]
        session = call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        call("Page.navigate", session, url="chrome://tracing")
        answer = call("Runtime.evaluate", session, expression=IMPORT % json.dumps(text), awaitPromise=True,
                      returnByValue=True)
    browser.wait()
    assert "exceptionDetails" not in answer, answer
    return answer["result"]["value"]
