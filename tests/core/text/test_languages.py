import pytest

from afterwit.text.languages import is_foreign


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Server startet nicht", True),
        ("tabla sin indice", True),
        ("the pool is empty", False),
        ("postgres de", False),
        ("redis con", False),
        ("para", False),
    ],
)
def test_a_half_typed_english_word_is_no_other_language(text, expected):
    assert is_foreign(text) == expected
