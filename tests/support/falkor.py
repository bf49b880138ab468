"""Real FalkorDB servers for tests, started through `afterwit server start` on loopback."""

import os
import re
import socket
import subprocess
import time
from contextlib import suppress

import psutil
import pytest
import redis
from falkordb import FalkorDB

from afterwit.team.address import parse_address
from afterwit.team.server import bundled_programs
from tests.support.command_line import SCRIPT


class Server:
    def __init__(self, folder, host="127.0.0.1"):
        self.folder = folder
        self.host = host
        self.port = 0
        self.start()

    def start(self):
        """Starts it, on the same port and data as before."""
        command = [SCRIPT, "server", "start", "--dir", self.folder, "--port", str(self.port)]
        self.process = subprocess.Popen(
            [*command, "--host", self.host], stdout=subprocess.PIPE, text=True
        )
        # Whatever it listens on, tests reach it on loopback.
        self.url = re.sub(r"@[^:]+:", "@127.0.0.1:", self.process.stdout.readline().strip())
        self.port = parse_address(self.url).port

    def stop(self):
        self.process.terminate()
        self.process.communicate()
        return self.process.returncode

    def kill(self):
        """A crash of FalkorDB itself."""
        [child] = psutil.Process(self.process.pid).children()
        child.kill()
        self.process.communicate()

    def database(self):
        return FalkorDB.from_url(self.url, protocol=2)

    def query(self, graph, cypher, **parameters):
        with self.database() as database:
            return database.select_graph(graph).query(cypher, parameters).result_set

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self.process.returncode is None:
            self.stop()


class BareServer(Server):
    """The bundled Redis as someone else might set it up, with these lines of configuration."""

    def __init__(self, folder, settings, *options, graphs=True, password=""):
        folder.mkdir()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        program, module = bundled_programs()
        (folder / "redis.conf").write_text(f"bind 127.0.0.1\nport {self.port}\n{settings}\n")
        (folder / "users.acl").write_text(f"user default on >{password} ~* &* +@all\n")
        self.command = [program, folder / "redis.conf", *options]
        self.command += ["--loadmodule", module] if graphs else []
        self.folder, self.url = folder, f"redis://:{password}@127.0.0.1:{self.port}"
        self.start()

    def start(self):
        self.process = subprocess.Popen(
            self.command,
            cwd=self.folder,
            env=os.environ | {"GRAPHBLAS_CACHE_PATH": str(self.folder)},
            stdout=subprocess.DEVNULL,
        )
        until(lambda: self.process.poll() is not None or self.run("PING"))

    def run(self, *command):
        with redis.Redis.from_url(self.url, protocol=2, decode_responses=True) as client:
            return client.execute_command(*command)


def until(is_so):
    """Redis signals none of this, so it is asked again. The test's own timeout ends the wait."""
    while True:
        with suppress(redis.ConnectionError):
            if is_so():
                return
        time.sleep(0.02)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One for all the tests that leave it running, as teams can share a server."""
    with Server(tmp_path_factory.mktemp("falkordb")) as started:
        yield started
