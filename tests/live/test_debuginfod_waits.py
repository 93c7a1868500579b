"""A session that waits for a debuginfod server which never answers."""
import os
import signal
import socket

from harness import LINEPROBE, build, run
from sessions import finish, obedient, started


def test_an_interrupt_ends_the_wait_and_is_not_cached_as_an_answer(tmp_path):
    library = build("twice.c", "gcc -shared -fPIC")
    run("strip", "-g", obedient(), "-o", tmp_path / "bare")
    with socket.create_server(("127.0.0.1", 0)) as server:
        environment = {**os.environ, "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}",
                       "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache"), "DEBUGINFOD_TIMEOUT": "60", "no_proxy": "*"}
        with started(LINEPROBE, "trace", "-g", "-x", library, "twice", "--", tmp_path / "bare", "load", library,
                     env=environment) as session:
            assert "waiting for debuginfod" in session.stderr.readline()
            session.send_signal(signal.SIGINT)
            assert "1 hit kept" in finish(session)[1]
    assert not list((tmp_path / "cache").rglob("debuginfo"))
