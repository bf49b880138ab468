"""Real FalkorDB servers for tests, started through `afterwit server start` on loopback."""

import subprocess

import psutil
from falkordb import FalkorDB

from afterwit.team.address import parse_address
from tests.support.command_line import SCRIPT


class Server:
    def __init__(self, folder):
        self.folder = folder
        self.port = 0
        self.start()

    def start(self):
        """Starts it, on the same port and data as before."""
        command = [SCRIPT, "server", "start", "--dir", self.folder, "--port", str(self.port)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().strip()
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
