"""An editor's side of the Debug Adapter Protocol."""
import json
import os
import select
import subprocess
from contextlib import contextmanager

from harness import LINEPROBE
from sessions import probes_of, started


class Editor:
    def __init__(self, process):
        self.process, self.seq, self.unread, self.events = process, 0, b"", []

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send(self, command, **arguments):
        self.seq += 1
        body = json.dumps({"seq": self.seq, "type": "request", "command": command, "arguments": arguments}).encode()
        self.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    def receive(self):
        while True:
            header, end, rest = self.unread.partition(b"\r\n\r\n")
            if end and len(rest) >= (size := int(header.removeprefix(b"Content-Length: "))):
                self.unread = rest[size:]
                return json.loads(rest[:size].decode())
            assert select.select([self.process.stdout], [], [], 60)[0], f"nothing came after {self.events[-3:]}"
            more = os.read(self.process.stdout.fileno(), 1 << 16)
            assert more, f"the adapter ended after {self.events[-3:]}: {self.process.stderr.read()}"
            self.unread += more

    def response(self):
        while (message := self.receive())["type"] == "event":
            self.events.append(message)
        return message

    def ask(self, command, **arguments):
        self.send(command, **arguments)
        response = self.response()
        assert (response["success"], response["request_seq"]) == (True, self.seq), response
        return response["body"]

    def refusal(self, command, **arguments):
        self.send(command, **arguments)
        response = self.response()
        assert (response["success"], response["command"]) == (False, command), response
        return response["message"]

    def event(self, name, test=lambda body: True):
        """Takes the first such event's body, waiting for it if need be."""
        for index in range(1 << 30):
            if index == len(self.events):
                self.events.append(self.receive())
            if self.events[index]["event"] == name and test(self.events[index].get("body")):
                return self.events.pop(index).get("body")

    def hits(self, count):
        return [self.event("output", lambda body: "line" in body) for _ in range(count)]

    def texts(self, count):
        return [hit["output"].rstrip("\n") for hit in self.hits(count)]

    def outputs(self):
        """Those that have come and were not taken."""
        return [event["body"] for event in self.events if event["event"] == "output"]

    def set(self, path, *points):
        return self.ask("setBreakpoints", source={"path": str(path)}, breakpoints=points)["breakpoints"]

    def expand(self, parent):
        listed = self.ask("variables", variablesReference=parent["variablesReference"])["variables"]
        return {variable["name"]: variable for variable in listed}


@contextmanager
def editor(command=(LINEPROBE, "dap"), **initialize):
    """Once the editor has gone, the adapter must end by itself and leave nothing behind."""
    with started(*command, text=False, stderr=subprocess.PIPE) as process:
        it = Editor(process)
        it.abilities = it.ask("initialize", adapterID="lineprobe", **initialize)
        it.event("initialized")
        yield it
        said = process.communicate(timeout=60)[1]
        assert process.returncode == 0 and b"Sanitizer" not in said and not probes_of(process.pid), said
