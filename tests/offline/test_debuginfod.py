"""A debuginfod server that accepts a connection and never answers."""
import os
import socket

from harness import build, lineprobe, run


def test_the_wait_is_announced_and_ends(tmp_path):
    run("strip", "-g", build("twice.c", "gcc -shared -fPIC -Wl,--build-id"), "-o", tmp_path / "bare.so")
    with socket.create_server(("127.0.0.1", 0)) as server:
        environment = {**os.environ, "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}",
                       "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache"), "DEBUGINFOD_TIMEOUT": "1",
                       "DEBUGINFOD_RETRY_LIMIT": "0", "no_proxy": "*"}
        said = lineprobe("probe", "-x", tmp_path / "bare.so", "-L", "twice", env=environment, status=1).stderr
    assert "waiting for debuginfod" in said and "did not send the debug file" in said
