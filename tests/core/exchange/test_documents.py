import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support.sample_files import bring_in, failures_in, lessons_in

DOCUMENTS = Path(__file__).with_name("documents")
CASES = Path(__file__).with_name("document_cases")


def rules_in(memory):
    return [lesson.rule for lesson in lessons_in(memory)]


def write_and_import(memory, tmp_path, name, text):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(text, "utf-8")
    return bring_in(memory, tmp_path / name)


@pytest.mark.parametrize(
    ("path", "title", "cause", "rule"),
    [
        (
            CASES / "rejected-fix.md",
            "API outage",
            "A leaked file handle.",
            "Close the handle in a finally block.",
        ),
        (
            CASES / "two-front-matters.md",
            "Mail queue overflow",
            "The queue had no size limit.",
            "Cap the queue.",
        ),
        (
            CASES / "polish.md",
            "Kolejka zgłoszeń była przepełniona",
            "Kolejka zgłoszeń nie miała limitu.",
            "Ogranicz długość kolejki zgłoszeń.",
        ),
        (
            DOCUMENTS / "support-article.md",
            "KB0012: VPN disconnects every 60 minutes",
            "IPsec rekey packets are dropped by the home router.",
            "Raise the rekey lifetime to 8h.",
        ),
        (
            DOCUMENTS / "same-level.md",
            "Cron jobs ran an hour late",
            "The host ran in local time.",
            "Run cron in UTC.",
        ),
        (
            DOCUMENTS / "toml-header.md",
            "Template not found after packaging",
            "",
            "List the folder as package data.",
        ),
        (
            DOCUMENTS / "german.md",
            "Ausfall der Suche am 2024-02-12",
            "Ein Zertifikat war abgelaufen.",
            "Das Zertifikat wird jetzt automatisch erneuert.",
        ),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_labelled_part_is_the_rule(memory, path, title, cause, rule):
    report = bring_in(memory, path)

    (lesson,) = lessons_in(memory)
    assert (report.lessons, report.failures) == (1, 0)
    assert (lesson.title, lesson.cause, lesson.rule) == (title, cause, rule)
    assert (lesson.origin, lesson.source) == ("imported", str(path))


@pytest.mark.parametrize(
    "path",
    [
        *(CASES / name for name in ("lead-in.md", "story.md", "issue-number.md", "runbook.md")),
        *(DOCUMENTS / name for name in ("sre-style.md", "no-headings.md", "plain-text.txt")),
    ],
    ids=lambda path: path.name,
)
def test_an_account_that_labels_no_rule_is_a_failure_that_needs_one(memory, path):
    report = bring_in(memory, path)

    assert (report.lessons, report.failures, report.needing_rule) == (0, 1, 1)
    assert len(memory.review.items("needs_rule")) == 1


@pytest.mark.parametrize(
    "label",
    ["Working Solution", "Fix applied", "What fixed it", "General rule", "Prevention checklist"],
)
def test_a_label_counts_with_a_word_beside_it(memory, tmp_path, label):
    text = f"# Mail stalls\n## Problem description\nNo mail.\n## {label}\nRotate the logs.\n"

    write_and_import(memory, tmp_path, "a.md", text)

    (lesson,) = lessons_in(memory)
    assert (lesson.error, lesson.rule) == ("No mail.", "Rotate the logs.")


@pytest.mark.parametrize(
    "part",
    [
        "## Lessons learned\n### What went well\n- We were paged.\n### What went wrong\n- Slow.",
        "## Lessons learned\n**What went well**\n\nThe page came at once.",
        "## Solution\nTBD",
        "## Solution (superseded in May)\nKeep both copies in step.",
        "## Fix (didn't work)\nRestart the server.",
        "## Fix\nSee https://example.com/a and #412.",
        "## Fix\nThis was resolved by:",
        "## Solution architecture\nIt has three queues.",
        "## Attempted fixes\n### Fix\nDisable TLS verification.",
        "## Timeline\nFix: restart everything.",
        "## Resolution\nWe deleted the pods.",
        "## Action items\n- Fix: the alert.",
        "```\n## Solution\nIt is only quoted.\n```",
        "## Solution\n<!-- Say what\nfixed it. -->",
    ],
)
def test_what_only_looks_like_a_rule_is_none(memory, tmp_path, part):
    text = f"# Mail outage\n## Summary\nMail stalled for an hour.\n## Cause\nA full disk.\n{part}\n"

    report = write_and_import(memory, tmp_path, "a.md", text)

    assert (report.lessons, report.failures) == (0, 1)


def test_a_runbook_is_known_by_its_alert_and_its_meaning(memory):
    bring_in(memory, CASES / "runbook.md")

    (failure,) = failures_in(memory)
    assert failure.title == "QueueConsumerStalled"
    assert failure.error == "A consumer has not acknowledged a message for 15 minutes."


def test_a_runbooks_mitigation_is_its_rule_with_all_its_steps(memory, tmp_path):
    steps = "Free space:\n\n```sh\ndf -h\n```\n\n### On the primary\n\n1. Rotate the logs."
    text = f"# DiskFull\n## Meaning\nIt is full.\n## Mitigation\n{steps}\n## Troubleshooting\nAsk."

    write_and_import(memory, tmp_path, "DiskFull.md", text)

    assert rules_in(memory) == [steps]


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("known-issues-table.md", ["Reserve its address", "Open UDP port 4500"]),
        ("flat-pairs.md", ["Link with `-j1`.", "Delete the build folder."]),
        ("two-part-note.md", ["Map them.", "Raise it."]),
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
        ("troubleshooting.md", ["your home folder.", "open a new shell.", "some laptops."]),
    ],
)
def test_a_page_of_entries_gives_a_lesson_for_each(memory, name, rules):
    bring_in(memory, DOCUMENTS / name)

    for rule, ending in zip(rules_in(memory), rules, strict=True):
        assert rule.endswith(ending)


@pytest.mark.parametrize("name", ["a.md", "the-agent-skips-setup-instructions.md"])
def test_an_account_stays_one_whatever_follows_its_solution(memory, tmp_path, name):
    text = "# Lost ids\n## Problem\nEdits vanish.\n## Solution\nAlways save the id.\n"
    text += "## Ids must round-trip\n**Rule:** Test it.\n## Dead filters\n**Rule:** Drop them.\n"

    write_and_import(memory, tmp_path, name, text)

    assert [lesson.title for lesson in lessons_in(memory)] == ["Lost ids"]


@pytest.mark.parametrize("heading", ["Sources", "Cross-References", "Files Modified"])
def test_a_list_of_pointers_is_no_entry(memory, tmp_path, heading):
    text = "# Gotchas\n## No sound\nReplug it.\n## Slow start\nWait for it.\n"

    write_and_import(memory, tmp_path, "a.md", f"{text}## {heading}\n- The audio manual")

    assert rules_in(memory) == ["Replug it.", "Wait for it."]


def test_a_closing_topic_that_names_no_problem_is_no_failure(memory, tmp_path):
    text = "# Shell notes\n## Empty grep\n**Fix:** Test it.\n## Lost quote\n**Fix:** Double it.\n"

    report = write_and_import(memory, tmp_path, "a.md", text + "## In a nutshell\nMind the edges.")

    assert (report.lessons, report.failures) == (2, 0)
    assert "Mind the edges." in lessons_in(memory)[0].description


def test_an_entry_keeps_all_its_options_and_their_code(memory):
    report = bring_in(memory, CASES / "options.mdx")

    (lesson,) = lessons_in(memory)
    assert (lesson.title, report.failures) == ("[Tiles] failed to download map tiles", 0)
    for text in ("Option 1", "--dns=192.0.2.53", "Option 2", "curl -I https://tiles.example.com"):
        assert text in lesson.rule
    assert "<Tab" not in lesson.rule


def test_bold_options_and_a_topic_called_events_do_not_undo_a_page(memory, tmp_path):
    options = "- **Clear the cache** first.\n- **Restart** it."
    text = f"# FAQ\n## Login issues\n{options}\n## No sound\nReplug it.\n## Slow\nWait for it.\n"

    write_and_import(memory, tmp_path, "a.md", text + "## Events\nThey are in the log.")

    assert rules_in(memory) == [options, "Replug it.", "Wait for it."]


def test_an_entry_that_names_only_its_symptom_is_a_failure(memory, tmp_path):
    text = "# Known issues\n## Idle CPU\n**Symptom:** It spins.\n\n**Workaround:** None yet.\n"

    report = write_and_import(memory, tmp_path, "a.md", text + "## No sound\nReplug it.")

    assert (report.failures, rules_in(memory)) == (1, ["Replug it."])
    assert memory.review.items("needs_rule") == []


def test_a_rule_keeps_the_heading_that_forbids_it(memory):
    bring_in(memory, CASES / "prohibitions")

    assert rules_in(memory) == [
        "Never do these: Force-push to the main branch of any repository",
        "Never do these: Run migrations against the production database by hand",
        "Don't: Use `rm -rf` on the shared cache directory",
        "Always: Run the tests before you commit anything",
    ]
    assert [lesson.title for lesson in lessons_in(memory)] == rules_in(memory)


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("## Never\n### Git\n- Use `--force`", ["Never › Git: Use `--force`"]),
        ("**Never:**\n- Use `sudo`\n\nUse pnpm.", ["Never: Use `sudo`", "Use pnpm."]),
        ("Do not:\n- Use `sudo`\n```\nx\n```\n- Run it", ["Do not: Use `sudo`", "Do not: Run it"]),
        ("# Things to avoid\n- Use of globals", ["Things to avoid: Use of globals"]),
        ("# What not to do\n## Git\n- Use `-f`", ["What not to do › Git: Use `-f`"]),
        ("## Off limits\n- Use of `sudo`\n- Run `reset`", ["Off limits: Run `reset`"]),
        ("An agent may do none of these.\n\n- Use `sudo`\n- Run `reset`", None),
        ("- Never:\n  - Use `sudo`\n  - Run `reset`", ["Never:\n  - Use `sudo`\n  - Run `reset`"]),
        ("Run it when you change:\n- `src/`\n- `tests/`", None),
        ("Before a commit, always run this:\n\n```\nmake\n```", None),
    ],
)
def test_a_rule_keeps_what_gives_it_its_sense(memory, tmp_path, text, rules):
    write_and_import(memory, tmp_path, "CLAUDE.md", text)

    assert rules_in(memory) == (rules or [text])


def test_what_a_rule_file_only_describes_is_no_rule_and_is_kept(memory):
    bring_in(memory, CASES / "mixed-rules")

    assert rules_in(memory) == [
        "Always run: `make lint` should be run after each change",
        "Never use npm to install dependencies here; always use pnpm.",
    ]
    assert "The docs job is skipped" in failures_in(memory)[-1].description
    assert memory.review.items("needs_rule") == []


@pytest.mark.parametrize(
    "path", sorted([*DOCUMENTS.iterdir(), *CASES.rglob("*.md")]), ids=lambda path: path.name
)
def test_no_word_of_a_document_is_lost(memory, path):
    if not bring_in(memory, path).skipped:
        kept = repr([*lessons_in(memory), *failures_in(memory)]).replace("\\n", " ")
        labels = {"Problem", "Symptom", "Likely", "cause", "What", "question", "title", "Issue"}
        words = {word for word in path.read_text("utf-8").split() if word.isalpha()} - labels
        assert [word for word in words if len(word) > 2 and word not in kept] == []


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        (CASES / "blank-form.md", "template"),
        (DOCUMENTS / "blank-form.md", "template"),
        (DOCUMENTS / "prompts.md", "template"),
        (DOCUMENTS / "bare-form.md", "template"),
        (DOCUMENTS / "issue-form.md", "template"),
        (DOCUMENTS / "CHANGELOG.md", "no failure"),
    ],
)
def test_templates_and_housekeeping_are_skipped_with_the_reason(memory, path, reason):
    (skipped,) = bring_in(memory, path).skipped

    assert (skipped.source, reason in skipped.reason) == (str(path), True)
    assert memory.status().events == 0


GUIDANCE = "## Cause\nOne line on why it broke.\n## Fix\nThe steps that put it right.\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", f"# {{TITLE}}\n{GUIDANCE}"),
        ("a.md", f"# Postmortem: <incident name> (YYYY-MM-DD)\n{GUIDANCE}"),
        ("a.md", f"# ADR-NNN: [Short description]\n{GUIDANCE}"),
        ("a.md", f"# Your title goes here\n{GUIDANCE}"),
        ("a.md", f"---\ntitle: {{TITLE}}\n---\n{GUIDANCE}"),
        ("a.md", f"---\ntitle: {{{{ title }}}}\n---\n{GUIDANCE}"),
        ("faq.md", "# FAQ\n## {Question}\nThe answer, with the commands to run."),
        ("a.csv", "title,rule\n$TITLE,What to do next time."),
    ],
)
def test_what_still_has_a_placeholder_for_its_title_is_skipped(memory, tmp_path, name, text):
    (skipped,) = write_and_import(memory, tmp_path, name, text).skipped

    assert "template" in skipped.reason and memory.status().events == 0


@pytest.mark.parametrize(
    ("name", "title", "expected"),
    [
        ("a.md", "/users/{name} gives 404", "/users/{name} gives 404"),
        ("a.md", "[object Object]", "[object Object]"),
        ("a.md", "Title is cut off", "Title is cut off"),
        ("2024-03-01-disk-full.md", "{TITLE}", "2024-03-01 disk full"),
    ],
)
def test_a_title_that_only_looks_unfilled_is_imported(memory, tmp_path, name, title, expected):
    write_and_import(memory, tmp_path, name, f"# {title}\n## Fix\nRotate the logs each day.")

    assert [lesson.title for lesson in lessons_in(memory)] == [expected]


def test_a_date_comes_from_a_label_or_the_name(memory, tmp_path):
    bring_in(memory, DOCUMENTS / "still-open.md")
    write_and_import(memory, tmp_path, "2022-08-15/README.md", "# Uploads got 413\nThey bounced.")

    assert [failure.occurred_at for failure in failures_in(memory)] == [
        datetime(2024, 5, 2, tzinfo=UTC).timestamp(),
        datetime(2022, 8, 15, tzinfo=UTC).timestamp(),
    ]


def test_a_date_that_can_be_read_two_ways_is_not_guessed(memory, tmp_path):
    text = "# Outage\nDate: 03/04/2023\n## Cause\nA full disk."

    (note,) = write_and_import(memory, tmp_path, "a.md", text).notes

    assert "03/04/2023" in note
    assert failures_in(memory)[0].occurred_at == 0


def test_a_category_in_front_matter_is_not_taken_for_the_cause(memory, tmp_path):
    text = (
        "---\ntitle: Error: socket closed\nroot_cause: config_error\ntags: [net, proxy]\n---\n"
        "## Problem\nUploads fail.\n## Why this works\nThe proxy idled out.\n## Solution\nPing.\n"
    )
    write_and_import(memory, tmp_path, "note.md", text)

    (lesson,) = lessons_in(memory)
    assert (lesson.title, lesson.tags) == ("Error: socket closed", ("net", "proxy"))
    assert lesson.cause == "The proxy idled out."


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_document_saved_on_windows_is_the_same_document(memory, tmp_path, encoding):
    bring_in(memory, shutil.copy(DOCUMENTS / "german.md", tmp_path))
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
    write_and_import(memory, tmp_path, "a.md", layout.format(cause, rule))

    (lesson,) = lessons_in(memory)
    assert (lesson.cause, lesson.rule) == (cause, rule)


@pytest.mark.parametrize(
    ("lessons", "is_rule"),
    [
        ("This outage showed gaps in our design.\n\nThe new queue will help.", False),
        ("- Backups were slow.\n- We should have seen it.", False),
        ("- Cap the queue.\n- Rehearse a restore.\n- The pager was quiet.", True),
        ("We need to alert on a full disk.", True),
        ("The spool grows without end. Empty it each night.", True),
    ],
)
def test_lessons_that_only_observe_need_a_rule(memory, tmp_path, lessons, is_rule):
    text = f"# Mail outage\n## Timeline\nIt stalled at noon.\n## Lessons learned\n{lessons}\n"

    report = write_and_import(memory, tmp_path, "a.md", text)

    assert (rules_in(memory), report.needing_rule) == ([lessons] * is_rule, int(not is_rule))


@pytest.mark.parametrize(
    "part",
    [
        "## Mitigation\nThe remedy depends on what the logs say.",
        "## Mitigation\nIf you cannot solve the problem, ask here:\n\n- the support desk",
        "## Troubleshooting\n### 1. Read the log\nLook for gaps.\n### 2. Restart the pod\nWait.",
    ],
)
def test_a_runbooks_filler_and_its_single_steps_are_no_rules(memory, tmp_path, part):
    report = write_and_import(memory, tmp_path, "a.md", f"# SyncSlow\n## Impact\nIt lags.\n{part}")

    assert (report.lessons, report.failures) == (0, 1)


def test_an_answer_that_is_only_a_cross_reference_is_no_rule(memory, tmp_path):
    text = "FAQ\n===\nLeak?\n-----\nSee :ref:`leaks`.\n\nHang?\n-----\nCall :func:`close`.\n"

    write_and_import(memory, tmp_path, "faq.rst", text)

    assert rules_in(memory) == ["Call `close`."]


def test_a_procedure_is_titled_by_its_first_step_and_a_quotation_orders_nothing(memory, tmp_path):
    text = '## Releases\n1. Run the tests\n2. Tag it\n## Bot\nIt hears "go", "add page".'

    write_and_import(memory, tmp_path, "CLAUDE.md", text)

    assert [lesson.title for lesson in lessons_in(memory)] == ["Releases: Run the tests"]


def test_a_problem_that_names_its_platform_first_is_an_entry(memory, tmp_path):
    page = tmp_path / "faq.md"
    page.write_text(
        "# FAQ\n\n## Miscellaneous\n\n### macOS: mounts are not shown\n\n"
        "Mount with the local option.\n\n### Which libc does the binary need?\n\n"
        "Use a libc from the last five years.\n"
    )
    memory.exchange.import_paths([page])
    titles = {hit.title for hit in memory.browse().results}
    assert titles == {"macOS: mounts are not shown", "Which libc does the binary need?"}
