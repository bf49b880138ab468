import pytest

from afterwit.text.sentences import first_sentence, sentence_spans


@pytest.mark.parametrize(
    "expected",
    [
        ["Pin it.", "npm ignores the lock!", "Why?", "Nobody knows"],
        ["Use a pool, e.g. PgBouncer vs. Pgpool.", "Stop at 1.2.3."],
        ["Close files, sockets etc. when done.", "Free locks etc.", "Then wait... and retry."],
        ["It began at 3 a.m. and lasted approx. 40 minutes."],
        ["Run `find . -name x` first.", "Then\nlook."],
        ["先备份。", "再迁移。"],
    ],
)
def test_a_sentence_ends_at_its_mark_but_not_in_code_or_a_shortened_word(expected):
    text = f" {'  '.join(expected)}\n"

    assert [text[start:end] for start, end in sentence_spans(text)] == expected
    assert first_sentence(text) == expected[0]


def test_a_blank_has_no_sentence():
    assert (list(sentence_spans(" \n")), first_sentence(" \n")) == ([], "")
