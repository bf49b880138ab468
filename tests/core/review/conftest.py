import pytest

from tests.support.teams import Crew


@pytest.fixture
def crew(no_model, server, tmp_path):
    with Crew(server.url, tmp_path) as founded:
        yield founded
