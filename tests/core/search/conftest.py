import pytest

from tests.support.lessons_to_find import LESSONS, REPORTS, add


@pytest.fixture
def ids(store):
    return add(store, **LESSONS, **REPORTS)


@pytest.fixture
def recalled(memory):
    def source_ids(text, **fields):
        return [lesson.source_id for lesson in memory.recall({"text": text, **fields}).lessons]

    return source_ids


@pytest.fixture
def found(memory):
    def source_ids(text, **options):
        return [hit.source_id for hit in memory.search(text, **options).results if not hit.weak]

    return source_ids
