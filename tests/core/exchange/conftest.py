import pytest


@pytest.fixture(autouse=True)
def _without_vectors(no_model):
    """Nothing here is about meaning, and embedding would be most of the time."""
