import pytest
from PySide6.QtCore import QUrl

from afterwit_desktop.theme.look import mono_family
from afterwit_desktop.widgets.code import CodeView, DiffView
from afterwit_desktop.widgets.dialogs import Dialog
from afterwit_desktop.widgets.markdown import MarkdownView
from afterwit_desktop.widgets.prose import Prose, Title
from afterwit_desktop.widgets.wording import marked_spans

pytestmark = pytest.mark.usefixtures("qapp")


@pytest.mark.parametrize(
    ("text", "words", "marked"),
    [
        ("Lock timeout while blocking", ("lock",), ["Lock"]),
        ("java.lang.NullPointerException", ("pointer",), ["Pointer"]),
        ("HTTPServer and max_retries", ("server", "retries"), ["Server", "retries"]),
        ("数据库连接超时", ("连接",), ["连接"]),
        ("İyi: a unique index", ("index", "unique", "uni"), ["unique index"]),
        ("a (b* c", ("(b*", ""), ["(b*"]),
    ],
)
def test_words_are_marked_where_a_word_or_part_of_an_identifier_starts(text, words, marked):
    assert [text[start:end] for start, end in marked_spans(text, words)] == marked


def test_a_dialog_grows_so_that_wrapped_code_does_not_cover_its_buttons(qtbot):
    dialog = Dialog(None, "A code", "Words that wrap onto several lines. " * 6, width=400)
    code = CodeView("x" * 400, max_lines=12)
    dialog.body.addWidget(code)
    with qtbot.waitExposed(dialog):
        dialog.show()
    qtbot.waitUntil(lambda: code.height() > 100)
    qtbot.waitUntil(lambda: code.geometry().bottom() < dialog.cancel_button.y())
    dialog.close()


def test_prose_keeps_markup_as_text():
    text = "<b>__init__</b> & *args <img src=x>"

    assert Prose(text, name="Cause", marks=("b", "amp")).toPlainText() == text


def test_a_trackers_code_block_is_set_as_code():
    view = Prose("It fails:\n\n\n{code:java}\nList<T> x;\n{code}\nAlways.", name="Description")

    assert view.toPlainText().split() == ["It", "fails:", "List<T>", "x;", "Always."]
    assert view.document().find("List").charFormat().fontFamilies() == [mono_family()]


def test_markdown_keeps_html_as_text_and_loads_no_image():
    view = MarkdownView("<script>x</script> ![plot](file:///plot.png)")

    assert "<script>x</script>" in view.toPlainText()
    assert "<img" not in view.toHtml()


def test_markdown_colours_code_and_follows_a_link_to_a_record(qtbot):
    view = MarkdownView("```python\nreturn 1 < 2\n```\n```nosuchlanguage\na < b\n```")

    with qtbot.waitSignal(view.record_clicked) as click:
        view.anchorClicked.emit(QUrl("afterwit://lesson/lesson_0a1b"))

    keyword, number = (view.document().find(word).charFormat() for word in ("return", "2"))
    assert keyword.foreground() != number.foreground()
    assert "a < b" in view.toPlainText()
    assert click.args == ["lesson_0a1b"]


def test_huge_output_keeps_both_ends_and_says_what_is_left_out():
    text = CodeView(
        "\x1b[31mfirst\x1b[0m\n" + "a line of output\n" * 100_000 + "last"
    ).toPlainText()

    assert text.startswith("first\n")
    assert text.endswith("last")
    assert "characters not shown" in text


def test_a_comparison_shows_the_lines_that_changed():
    view = DiffView()

    view.compare("same\nold", "same\nnew")

    assert view.toPlainText().splitlines()[1:] == [" same", "-old", "+new"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Use `a*b`, **not `c`** or *this*.", "Use a*b, not c or this."),
        ("See [the guide](https://example.com/a)", "See the guide"),
        *((text, text) for text in ("src/*/db/*.py and **/*.js", "f(*args, **kwargs) * 2 * 3")),
        *((text, text) for text in (r"C:\new\*.log __init__", "[a](javascript:x) <b>b</b>")),
    ],
)
def test_markdown_is_rendered_within_a_line_and_code_that_resembles_it_is_not(text, shown):
    assert Title(text).toPlainText() == shown


def test_a_list_keeps_its_numbers_and_a_glob_its_stars():
    view = MarkdownView("9. Lint src/*/db/*.py\n10. *Then* test")

    last = view.document().lastBlock()
    assert last.textList().itemText(last) == "10."
    assert view.toPlainText().strip() == "Lint src/*/db/*.py\nThen test"
