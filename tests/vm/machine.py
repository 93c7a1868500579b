"""A Debian kernel running under QEMU's software emulation, which takes commands from the tests."""
import contextlib
import json
import lzma
import re
import shlex
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import harness
from kernels import CACHE, emulator, system

BOOT_SECONDS = 600
BOOT_ATTEMPTS = 3
MEMORY = "3G"

# Arming a kprobe patches code that the other CPU may be running. With a thread per CPU, a guest has crashed there.
ACCELERATOR = "tcg,thread=single"

# Each processor's machine, and its console. x86's would copy a byte at a time with ERMS, and Linux 6.1 hangs with
# FSRM alone. arm64's has BTI, SVE of 256 bits, and signs pointers in the way that is quick to emulate.
MACHINES = {"amd64": ("-cpu max,la57=off,erms=off,fsrm=off", "ttyS0"),
            "arm64": ("-M virt -cpu max,pauth-impdef=on,sve-max-vq=2,sme=off", "ttyAMA0")}

# The watchdogs get more time, since a busy host can hold a guest's CPU for long. QEMU keeps translated code by its
# address, so without random ones it translates each program once. It does not see the file server write to a
# page, so the guest must clear each first, or stale translations run.
BOOT_FLAGS = ("quiet oops=panic panic=-1 mitigations=off cryptomgr.notests watchdog_thresh=60 "
              "rcupdate.rcu_cpu_stall_timeout=300 norandmaps init_on_alloc=1")
COMPLAINT = re.compile(r"WARNING:|BUG:|Oops|Call [Tt]race:|Unable to handle|blocked for more than")


class Guest:
    """
    The guest has the host's /usr, or one like it for another processor, with the kernel's modules and debug files where
    Debian installs them. It has no network. The checkout and the kernels (read-only), and build/ and the shared folder
    (writable) have the same paths as on the host, and so do host_folders, which hide its own.
    """

    def __init__(self, kernel, shared, with_tools=False, host_folders=()):
        self.host_folders = host_folders
        self.system = system(with_tools)
        self.kernel = kernel
        self.shared = shared
        self.build_requests = Path(tempfile.mkdtemp(prefix="requests", dir=shared))
        self.taint = "0"
        self.cleanup = contextlib.ExitStack()

    def __enter__(self):
        """Under QEMU a kernel now and then crashes while it boots or first reads a share. Nothing is tested by then."""
        for attempt in range(1, BOOT_ATTEMPTS + 1):
            with self.cleanup:
                self.scratch = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory()))
                try:
                    self.boot()
                    self.shell("".join(f"mount --bind /host{it} {it} && " for it in self.host_folders) + "true")
                except (AssertionError, ConnectionError):
                    if attempt == BOOT_ATTEMPTS:
                        raise
                    continue
                self.cleanup = self.cleanup.pop_all()
                return self

    def __exit__(self, *exception):
        self.cleanup.close()

    def shell(self, script, status=0, debug_files=True, timeout=300):
        """Runs sh text as root and checks its exit status, unless that is None. $LINEPROBE is the program."""
        job = Path(tempfile.mkdtemp(prefix="job", dir=self.shared))
        if not debug_files:
            script = "unshare --mount sh -c " + shlex.quote(f"mount -t tmpfs none /usr/lib/debug\n{script}")
        (job / "script").write_text(f"export LINEPROBE={shlex.quote(harness.LINEPROBE)}\ncd /tmp\n{script}\n")
        self.channel.sendall(f"{timeout} {job}\n".encode())
        code = int(self.reply(timeout + 60))
        assert (job / "stderr").exists(), f"the guest could not start the job: status {code}\n{self.console()}"
        stdout, stderr = ((job / name).read_text(errors="replace") for name in ("stdout", "stderr"))
        if code == 1 and status == 0:
            harness.skip_if_the_kernel_is_too_old(stderr)
        assert status in (None, code), f"{script}: status {code}\n{stdout}{stderr}"
        assert not re.search(r"Sanitizer|runtime error:", stderr), stderr
        return subprocess.CompletedProcess(script, code, stdout, stderr)

    def run(self, *argv, **options):
        return self.shell(shlex.join(str(word) for word in argv), **options)

    def lineprobe(self, *argv, **options):
        return self.run(harness.LINEPROBE, *argv, **options)

    def trace(self, *argv, command, **options):
        """The hits of a command, as JSON objects."""
        self.lineprobe("record", "-o", "/tmp/capture", *argv, "--", *command, **options)
        return harness.json_lines(self.lineprobe("script", "-i", "/tmp/capture", "--format", "json", **options).stdout)

    def new_complaints(self):
        """The kernel's log since the last call, if it holds a warning or the kernel has got a new taint; else ""."""
        taint, log = self.shell("cat /proc/sys/kernel/tainted; /boot/dmesg -c").stdout.split("\n", 1)
        is_upset, self.taint = taint != self.taint or COMPLAINT.search(log), taint
        return f"the kernel's taint is {taint}, and its log has:\n{log}" if is_upset else ""

    def console(self):
        return (self.scratch / "console").read_text(errors="replace")[-4000:]

    def serve_builds(self):
        for request in self.build_requests.glob("*.json"):
            with contextlib.suppress(AssertionError, FileNotFoundError):  # the guest then tries its own compiler
                harness.build(*json.loads(request.read_text()))
            request.unlink()

    def reply(self, seconds):
        deadline, line = time.monotonic() + seconds, b""
        self.channel.settimeout(0.1)
        while not line.endswith(b"\n") and time.monotonic() < deadline:
            try:
                if not (byte := self.channel.recv(1)):
                    break
                line += byte
            except TimeoutError:
                self.serve_builds()
        assert line.endswith(b"\n"), f"the guest does not answer; its console ends with:\n{self.console()}"
        return line.strip()

    def start(self, *argv, **options):
        log = self.cleanup.enter_context(open(self.scratch / "console", "a"))
        process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, **{"stdout": log, "stderr": log, **options})
        self.cleanup.callback(process.wait)
        self.cleanup.callback(process.kill)

    def serve(self, tag, folder, cache):
        """Starts the file server of one folder, and returns QEMU's flags for it."""
        path = self.scratch / tag
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(path))
            listener.listen()
            self.start(shutil.which("virtiofsd", path="/usr/libexec:/usr/lib/qemu"), f"--fd={listener.fileno()}",
                       "-o", f"source={folder},cache={cache},sandbox=chroot",
                       pass_fds=[listener.fileno()])
        return ["-chardev", f"socket,id={tag},path={path}", "-device", f"vhost-user-fs-pci,chardev={tag},tag={tag}"]

    def boot(self):
        shares = [(self.system / "usr", "/host-usr", "ro", "always"), (CACHE, CACHE, "ro", "always")]
        shares += [(folder, folder, "ro", "auto") for folder in own_folders()]
        shares += [(folder, f"/host{folder}", "ro", "always") for folder in self.host_folders]
        harness.BUILT.mkdir(parents=True, exist_ok=True)
        shares += [(folder, folder, "rw", "auto") for folder in (harness.BUILT.parent, self.shared)]
        devices, mounts = [], ""
        for number, (source, destination, mode, cache) in enumerate(shares):
            devices += self.serve(f"share{number}", source, cache)
            mounts += f"share{number} {mode} {destination}\n"
        initrd = make_initrd(self.kernel, self.system, mounts, self.scratch)
        self.channel, far_end = socket.socketpair()
        self.cleanup.enter_context(self.channel)
        machine, console = MACHINES[harness.ARCH]
        with far_end:
            self.start(*emulator(), "-accel", ACCELERATOR, *machine.split(), "-smp", "2",
                       "-m", MEMORY, "-nodefaults", "-display", "none", "-no-reboot", "-serial", "stdio",
                       "-chardev", f"socket,id=jobs,fd={far_end.fileno()}", "-device", "pci-serial,chardev=jobs",
                       "-object", f"memory-backend-memfd,id=ram,size={MEMORY},share=on", "-numa", "node,memdev=ram",
                       *devices, "-kernel", self.kernel.image, "-initrd", initrd,
                       "-append", f"console={console} {BOOT_FLAGS}",
                       pass_fds=[far_end.fileno()])
        assert self.reply(BOOT_SECONDS) == b"ready"


def own_folders():
    program = Path(harness.LINEPROBE)
    is_shared = program.is_relative_to(harness.ROOT) or program.is_relative_to("/usr")
    return [harness.ROOT] if is_shared else [harness.ROOT, program.parent]


def boot_modules(kernel):
    """The modules that mounting needs, each after those that it depends on."""
    if not kernel.has_modules:
        return []
    listing = harness.run("/sbin/modprobe", "-d", kernel.folder / "image/usr", "-S", kernel.release, "--show-depends",
                          "-a", "virtio_pci", "virtiofs", "overlay").stdout
    return [Path(path) for path in dict.fromkeys(re.findall(r"^insmod (\S+)", listing, re.MULTILINE))]


def make_initrd(kernel, tree, mounts, scratch):
    root = scratch / "root"
    for name in "boot dev etc modules proc root run sys tmp usr var/tmp".split():
        (root / name).mkdir(parents=True)
    (root / "tmp").chmod(0o1777)
    for name in "bin lib lib64 sbin".split():
        (root / name).symlink_to(f"usr/{name}")
    for name in "passwd group ld.so.cache".split():
        shutil.copy(f"/etc/{name}", root / "etc")
    shutil.copytree("/etc/alternatives", root / "etc/alternatives", symlinks=True)
    shutil.copy(tree / "bin/busybox", root / "boot")
    Path(shutil.copy(Path(__file__).with_name("init.sh"), root / "init")).chmod(0o755)
    (root / "kernel").symlink_to(kernel.folder)
    (root / "shares").write_text(mounts)
    for rank, module in enumerate(boot_modules(kernel)):
        content = module.read_bytes()
        (root / f"modules/{rank:02}.ko").write_bytes(lzma.decompress(content) if module.suffix == ".xz" else content)
    names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
    harness.run("cpio", "-o", "-H", "newc", "-O", scratch / "initrd", input=names, cwd=root)
    return scratch / "initrd"
