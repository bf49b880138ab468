import pytest

from tests.support.falkor import Server
from tests.support.teams import Crew


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("falkordb")) as started:
        yield started


@pytest.fixture
def crew(no_model, server, tmp_path):
    with Crew(server.url, tmp_path) as founded:
        yield founded
