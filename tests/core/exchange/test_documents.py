from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support.sample_files import bring_in, failures_in, lessons_in

DOCUMENTS = Path(__file__).with_name("documents")


@pytest.mark.parametrize(
    ("name", "cause", "rule"),
    [
        (
            "sre-style.md",
            "A retry loop without backoff exhausted the connection pool.",
            "Capped retries at three, with jitter.",
        ),
        (
            "own-headings.md",
            "Two schedulers held the lease at once after a clock jump.",
            "We stopped the second scheduler and voided the copies.",
        ),
        (
            "no-headings.md",
            "It turned out that the compiler cache had used every inode.",
            "We fixed it by pruning the cache weekly.",
        ),
        ("plain-text.txt", "The zone file had a stray dot.", "Reverted the zone."),
        (
            "story.md",
            "A missing index caused a full scan on each cart load.",
            "We now review query plans before each sale.",
        ),
        ("emoji-headings.md", "The provider's key had expired.", "Rotated the key."),
        (
            "support-article.md",
            "IPsec rekey packets are dropped by the home router.",
            "Raise the rekey lifetime to 8h.",
        ),
        ("two-part-note.md", "Not mapped.\n\nLength cap.", "Map them.\n\nRaise it."),
        ("same-level.md", "The host ran in local time.", "Run cron in UTC."),
        (
            "toml-header.md",
            "The wheel left out the templates folder.",
            "List the folder as package data.",
        ),
        (
            "german.md",
            "Ein Zertifikat war abgelaufen.",
            "Das Zertifikat wird jetzt automatisch erneuert.",
        ),
    ],
)
def test_an_account_gives_one_lesson_in_its_own_words(memory, name, cause, rule):
    report = bring_in(memory, DOCUMENTS / name)

    (lesson,) = lessons_in(memory)
    assert (report.lessons, report.failures) == (1, 0)
    assert (lesson.cause, lesson.rule) == (cause, rule)
    assert (lesson.origin, lesson.source) == ("imported", str(DOCUMENTS / name))


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("known-issues-table.md", ["Reserve its address", "Open UDP port 4500"]),
        ("flat-pairs.md", ["Link with `-j1`.", "Delete the build folder."]),
        ("faq.md", ["Use multipart uploads.", "Refresh them before each job."]),
        ("lessons.md", ["Patch a name where it is looked up.", "`--force-with-lease`."]),
        (
            "frontend.instructions.md",
            ["overwrites them.", "the lock file changes.", "PostgreSQL instead."],
        ),
        ("docker.md", ["`docker stop`.", "log in again.", "from the mount."]),
        ("runbook.md", ["Scale the pool", "Delete the stale order."]),
        ("folded.md", ["Set `fetch-retries=5`.", "`--disable-gpu`."]),
        ("bold-entries.md", ["environment first.", "Stop the other server."]),
        ("learnings.md", ["Pass `-u`.", "inside `act`.", "on weekends.", "no `__init__`"]),
        ("callouts.md", ["Create a new token.", "Delete `.lock`."]),
        ("debugging.md", ["Request more.", "Delete the stuck Order.", "Drain and recreate it."]),
        ("README.md", ["clear the font cache."]),
    ],
)
def test_a_page_of_entries_gives_a_lesson_for_each(memory, name, rules):
    assert bring_in(memory, DOCUMENTS / name).failures == 0

    for lesson, ending in zip(lessons_in(memory), rules, strict=True):
        assert lesson.rule.endswith(ending)


def test_troubleshooting_entries_are_found_under_their_categories(memory):
    report = bring_in(memory, DOCUMENTS / "troubleshooting.md")

    assert (report.lessons, report.failures) == (2, 1)
    assert [failure.title for failure in failures_in(memory)] == [
        "Error: EACCES permission denied",
        "`node-gyp` cannot find Python",
        "The dev server hangs at start",
    ]


def test_a_document_with_no_cause_and_no_remedy_stays_a_failure(memory):
    report = bring_in(memory, DOCUMENTS / "still-open.md")

    (failure,) = failures_in(memory)
    assert (report.lessons, report.failures) == (0, 1)
    assert failure.title == "Sporadic 502s from the image proxy"
    assert failure.occurred_at == datetime(2024, 5, 2, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("blank-form.md", "template"),
        ("prompts.md", "template"),
        ("bare-form.md", "template"),
        ("issue-form.md", "template"),
        ("decision.md", "no failure"),
        ("2024-03-05-sync.md", "no failure"),
        ("CHANGELOG.md", "no failure"),
        ("onboarding-week.md", "no failure"),
        ("writing-reviews.md", "no failure"),
    ],
)
def test_templates_and_unrelated_pages_are_skipped_with_the_reason(memory, name, reason):
    report = bring_in(memory, DOCUMENTS / name)

    (skipped,) = report.skipped
    assert skipped.source.endswith(name)
    assert reason in skipped.reason
    assert memory.status().events == 0


@pytest.mark.parametrize(
    ("name", "text", "records"),
    [
        (
            "2022-08-15/README.md",
            "# Uploads got 413\n## What happened\nThey bounced.\n## Resolution\nA higher limit.",
            [("lesson", "Uploads got 413")],
        ),
        (
            "slow.md",
            "# 2017-10-01, Slow launches\nEach took ten minutes.",
            [("failure", "2017-10-01, Slow launches")],
        ),
        (
            "mail.md",
            "# Mail outage\n## Summary\nIt stalled.\n## Action items\n- Investigate the queue",
            [("failure", "Mail outage")],
        ),
        (
            "help.md",
            "# Troubleshooting\n## High CPU when idle\nSeen on laptops.\n"
            "## Black window\n### Fix\nPass `--no-gpu`\n---\n## Enabling debug logs\nSet `DEBUG`.",
            [("failure", "High CPU when idle"), ("lesson", "Black window")],
        ),
        (
            "AGENTS.md",
            "## Layout\nErrors are handled in one place.\n## Habits\n- Never edit `dist`.",
            [("lesson", "Never edit `dist`.")],
        ),
    ],
    ids=["folder", "dated", "unanswered", "entries", "agent"],
)
def test_what_a_page_holds_is_told_from_what_it_mentions(memory, tmp_path, name, text, records):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(text)

    (file,) = bring_in(memory, tmp_path / name, dry_run=True).files

    assert [(sample.kind, sample.title) for sample in file.samples] == records


def test_a_date_that_can_be_read_two_ways_is_not_guessed(memory, tmp_path):
    (tmp_path / "a.md").write_text("# Outage\nDate: 03/04/2023\n## Cause\nA full disk.")

    (note,) = bring_in(memory, tmp_path / "a.md").notes

    assert "03/04/2023" in note
    assert lessons_in(memory)[0].occurred_at == 0


def test_a_category_in_front_matter_is_not_taken_for_the_cause(memory, tmp_path):
    note = tmp_path / "note.md"
    note.write_text(
        "---\ntitle: Error: socket closed\nroot_cause: config_error\ntags: [net, proxy]\n---\n"
        "## Problem\nUploads fail.\n## Why this works\nThe proxy idled out.\n## Solution\nPing.\n"
    )
    bring_in(memory, note)

    (lesson,) = lessons_in(memory)
    assert (lesson.title, lesson.tags) == ("Error: socket closed", ("net", "proxy"))
    assert lesson.cause == "The proxy idled out."


def test_text_that_fills_no_field_can_still_be_searched(memory):
    bring_in(memory, DOCUMENTS)

    best = memory.search("compared the logs of both schedulers").results[0]
    assert best.title == "The night the invoices went out twice"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_document_saved_on_windows_is_the_same_document(memory, tmp_path, encoding):
    bring_in(memory, DOCUMENTS / "german.md")
    copy = tmp_path / "Renamed.MD"
    copy.write_text((DOCUMENTS / "german.md").read_text("utf-8"), encoding, newline="\r\n")

    assert bring_in(memory, copy).unchanged == 1


@pytest.mark.parametrize(
    ("layout", "cause", "rule"),
    [
        (
            "# 订单超时\n## 一、故障现象\n接口超时。\n## 根本原因\n{}\n## 解决方案\n{}",
            "连接池耗尽。",
            "扩大连接池。",
        ),
        ("# 決済の障害\n\n原因\uff1a{}\n\n対策\uff1a{}", "証明書の期限切れ。", "自動更新する。"),
        ("# 결제 장애\n## 원인\n{}\n## 해결 방법\n{}", "인증서 만료.", "자동으로 갱신한다."),
        (
            "# Сбой оплаты\n## Причина\n{}\n## Решение\n{}",
            "Истёк сертификат.",
            "Обновлять заранее.",
        ),
        ("# Falha\n## Causa raiz\n{}\n## Solução\n{}", "Certificado expirado.", "Renovar antes."),
    ],
    ids=["chinese", "japanese", "korean", "russian", "portuguese"],
)
def test_headings_in_other_languages_are_understood(memory, tmp_path, layout, cause, rule):
    (tmp_path / "a.md").write_text(layout.format(cause, rule), "utf-8")
    bring_in(memory, tmp_path / "a.md")

    (lesson,) = lessons_in(memory)
    assert (lesson.cause, lesson.rule) == (cause, rule)


@pytest.mark.parametrize(
    "step",
    ["Keep investigating", "Continue to monitor", "Try to reproduce it", "Collect more logs"],
)
def test_a_promise_to_keep_looking_is_no_remedy(memory, tmp_path, step):
    text = f"# Random 502s\n## Symptoms\nThe gateway fails hourly.\n## Next steps\n- {step}\n"
    (tmp_path / "a.md").write_text(text)

    report = bring_in(memory, tmp_path / "a.md")

    assert (report.lessons, report.failures) == (0, 1)
