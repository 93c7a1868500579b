"""Headless Chromium, driven with real keys and clicks through its DevTools pipe."""
import base64
import json
import os
import select
import shutil
import subprocess

KEY_CODES = {"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38,
             "ArrowRight": 39, "ArrowDown": 40}
SHIFT = 8
PATIENCE_SECONDS = 120


def chromium(folder):
    """The start of a command line."""
    return [shutil.which("chromium"), "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
            "--disable-background-networking", "--disable-component-update", "--disable-sync",
            f"--user-data-dir={folder / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]


class Browser:
    """One tab. Any error on its console fails the next call."""

    def __init__(self, folder):
        with_pipes = ["sh", "-c", 'exec "$@" --remote-debugging-pipe 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
        self.process = subprocess.Popen([*with_pipes, *chromium(folder)], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        bufsize=0)
        self.unread, self.last_id, self.session, self.events = b"", 0, {}, []
        tab = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=tab, flatten=True)
        for domain in "Page", "Runtime", "Log":
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1400, 1000)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        self.process.wait(PATIENCE_SECONDS)
        self.process.stdout.close()

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0], "Chromium does not answer"
            more = self.process.stdout.read(1 << 20)
            assert more, "Chromium has gone"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        assert message.get("method") not in ("Runtime.exceptionThrown", "Log.entryAdded"), message
        self.events.append(message.get("method"))
        return message

    def call(self, method, **params):
        self.last_id += 1
        request = {"id": self.last_id, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (message := self.receive()).get("id") != self.last_id:
            pass
        assert "error" not in message, message
        return message["result"]

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def settle(self):
        """Until what has happened so far is painted."""
        self.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def open(self, url):
        for each in "about:blank", url:
            self.events.clear()
            self.call("Page.navigate", url=each)
            while "Page.loadEventFired" not in self.events:
                self.receive()
        self.settle()

    def back(self):
        self.evaluate("new Promise((done) => { addEventListener('popstate', () => done()); history.back(); })")

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def set_theme(self, theme):
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": theme}])

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))

    def each(self, selector, expression):
        """The expression's value for each element, which it calls `it`."""
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map((it) => {expression})")

    def texts(self, selector):
        return self.each(selector, "it.textContent")

    def cells(self, selector):
        return self.each(selector, "[...it.children].map((cell) => cell.textContent)")

    def point(self, selector, text="", across=0.5):
        """Moves the pointer to the first element whose text starts so, and says where that is."""
        position = self.evaluate(f"""(() => {{
            const it = [...document.querySelectorAll({json.dumps(selector)})]
                .find((each) => each.textContent.startsWith({json.dumps(text)}));
            it.scrollIntoView({{block: "nearest", inline: "nearest"}});
            const box = it.getBoundingClientRect();
            return {{x: box.left + {across} * box.width, y: box.top + box.height / 2}};
        }})()""")
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **position)
        return position

    def click_at(self, position, kinds=("mousePressed", "mouseReleased")):
        for kind in kinds:
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **position)

    def click(self, selector, text=""):
        self.click_at(self.point(selector, text))

    def drag(self, selector, start, end):
        for kind, across in ("mousePressed", start), ("mouseReleased", end):
            self.click_at(self.point(selector, across=across), [kind])

    def press(self, *keys):
        """Each is a character or a key's name, with "Shift+" before it if that is held."""
        for key in keys:
            name = key.removeprefix("Shift+")
            text = "\r" if name == "Enter" else "" if name in KEY_CODES else name
            event = {"key": name, "windowsVirtualKeyCode": KEY_CODES.get(name, 0), "modifiers": SHIFT * (name != key)}
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)
