"""A web page shows what was meant to be shown, as text, and replaces nobody's files."""

import base64
import hashlib
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from afterwit import BadInput
from afterwit.exchange.writers import site_content
from afterwit.model.changes import Create
from afterwit.model.nodes import Failure
from afterwit.model.records import new_id
from tests.support.falkor import Server
from tests.support.teams import Crew, private_lesson, shared_lesson

MARKUP = (
    '"></script></style><script>alert(1)</script><img src=//example.com/a onerror=alert(1)> '
    "![a](//example.com/b) [b](javascript:alert(1)) <https://example.com> <!-- &amp; "
    r"\\host\.share __init__ List<T> count(*), count(*) src/**/a, lib/**/b"
)


def page(memory, path, **options):
    report = memory.exchange.export(path, "html", **options)
    return BeautifulSoup(Path(report.path).read_text("utf-8"), "html.parser")


def titles(soup):
    return [heading.text for heading in soup.select("article h1")]


def failure(memory, title, **fields):
    failure_id = new_id(Failure)
    memory._store.commit([Create(failure_id, Failure(title=title, **fields))], action="remember")
    return failure_id


def test_text_stays_text_and_the_page_may_load_nothing(memory, tmp_path):
    names = ("rule", "cause", "error", "description", "component", "owner", "source", "project")
    private_lesson(memory, MARKUP, tags=(MARKUP,), **dict.fromkeys(names, MARKUP))
    failure(memory, MARKUP, description=f'```" onload="x\n{MARKUP}\n```', details={MARKUP: MARKUP})
    soup = page(memory, tmp_path / "site.html")

    assert titles(soup) == [MARKUP, MARKUP]
    assert soup.select_one(".rule").text.strip() == MARKUP
    assert soup.article["data-component"] == MARKUP
    inside = soup.select("article *")
    assert {name for tag in inside for name in tag.attrs} <= {"class", "dir"}
    assert not {tag.name for tag in inside} & {"script", "style", "img", "a"}
    assert not soup.select("[src], link") and "url(" not in soup.style.string
    policy = soup.select_one("[http-equiv=Content-Security-Policy]")["content"]
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy
    for own in soup.select("script, style"):
        assert base64.b64encode(hashlib.sha256(own.string.encode()).digest()).decode() in policy


def test_one_lesson_is_a_plain_page_with_its_failure(memory, tmp_path):
    private_lesson(memory, "Another")
    private_lesson(
        memory,
        "Quote `$PATH`",
        prevention="3. **Lint**\n4. Test",
        cues=("my own query",),
        source="/home/ana/notes/shell.md",
        source_id="SH-1",
    )
    failure(
        memory,
        "The deploy",
        error="too many arguments",
        prevented_by=(memory.show("SH-1").stored.id,),
    )
    soup = page(memory, tmp_path / "one.html", ids=["SH-1"])
    assert titles(soup) == ["Quote $PATH"] and soup.h1.code.text == "$PATH"
    assert soup.ol.strong.text == "Lint"
    assert soup.ol["start"] == "3" and soup.select_one(".badge").text == "Proposed"
    assert "too many arguments" in soup.details.text and "shell.md" in soup.dl.text
    assert not soup.script and "/home/ana" not in str(soup) and "my own query" not in str(soup)


def test_a_teams_page_holds_private_records_only_when_asked(memory, tmp_path):
    with Server(tmp_path / "server") as server, Crew(server.url, tmp_path, lead=memory):
        shared = shared_lesson(memory, "Shared", state="approved")
        shared_lesson(memory, "Retired", state="retired")
    own = private_lesson(memory, "Secret lesson")
    failure(memory, "Secret recurrence", error="Secret error", prevented_by=(shared,))
    failure(memory, "Secret failure")
    failure(memory, "Secret run", source="sandbox run")
    path = tmp_path / "site.html"

    for options in ({}, {"ids": [shared]}):
        soup = page(memory, path, **options)
        assert titles(soup) == ["Shared"] and "Secret" not in str(soup)
    assert memory.exchange.export(path).withheld == 2
    soup = page(memory, path, private=True)
    assert titles(soup) == ["Shared", "Secret lesson", "Secret failure"]
    assert "Secret error" in soup.article.text
    assert titles(page(memory, path, private=True, lessons_only=True)) == titles(soup)[:2]
    assert memory.exchange.export(path, ids=[own]).private == 1


def test_only_an_earlier_export_is_replaced_unasked(memory, tmp_path):
    theirs = tmp_path / "www"
    theirs.mkdir()
    for name in ("notes", "index.html"):
        (theirs / name).write_text("<!doctype html>Mine")
        for path in (theirs, theirs / name):
            with pytest.raises(BadInput, match="left alone"):
                page(memory, path)
    assert [path.read_text() for path in theirs.iterdir()] == ["<!doctype html>Mine"] * 2

    assert "no lessons here yet" in page(memory, tmp_path / "site").text
    private_lesson(memory, "New")
    assert titles(page(memory, tmp_path / "site")) == ["New"]
    assert titles(page(memory, theirs, replace=True)) == ["New"]
    assert (tmp_path / "site/index.html").exists() and (theirs / "notes").exists()


def test_what_cannot_be_a_page_is_refused_and_writes_nothing(memory, tmp_path, monkeypatch):
    monkeypatch.setattr(site_content, "MOST_RECORDS", 1)
    lesson_id = private_lesson(memory)
    failure(memory, "Unsolved")
    for name, options, message in (
        ("site.html", {}, "--lessons-only"),
        ("site.html", {"ids": ["nothing"]}, "nothing"),
        ("all.jsonl", {"ids": [lesson_id]}, "--format html"),
    ):
        with pytest.raises(BadInput, match=message):
            memory.exchange.export(tmp_path / "out" / name, **options)
    assert not (tmp_path / "out").exists()
