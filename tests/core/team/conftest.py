import pytest

from tests.support.falkor import Server
from tests.support.teams import Crew


@pytest.fixture
def own_server(tmp_path):
    with Server(tmp_path / "falkordb") as started:
        yield started


@pytest.fixture
def crew(server, tmp_path):
    with Crew(server.url, tmp_path) as founded:
        yield founded


@pytest.fixture
def own_crew(own_server, tmp_path):
    with Crew(own_server.url, tmp_path) as founded:
        yield founded
