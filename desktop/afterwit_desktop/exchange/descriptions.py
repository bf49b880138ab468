"""Imports and backups in words."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from afterwit_desktop.widgets.rows import Row
from afterwit_desktop.widgets.wording import ago, plural

if TYPE_CHECKING:
    from afterwit.api.exchange import Backup, FileReport, ImportReport
    from afterwit.window import ImportBatch

_BACKUP_KINDS = {"daily": "Daily", "safety": "Before a restore", "manual": "On request"}


def changes(counts: FileReport | ImportReport | ImportBatch) -> str:
    """As in "3 lessons, 1 failure, 2 updates". Empty when there is none of them."""
    named = ((counts.lessons, "lesson"), (counts.failures, "failure"), (counts.updated, "update"))
    return ", ".join(plural(number, noun) for number, noun in named if number)


def outcome(report: FileReport | ImportReport) -> str:
    parts = [
        changes(report),
        f"{report.unchanged:,} already here" if report.unchanged else "",
        f"{len(report.skipped):,} skipped" if report.skipped else "",
    ]
    return " · ".join(filter(None, parts))


def limited_to(report: ImportReport) -> str:
    names = ", ".join(list(report.projects)[:3])
    count = plural(sum(report.projects.values()), "lesson")
    return names and f"Limited to {names}, whose repository holds the files: {count}"


def first_and_others(paths: tuple[str, ...]) -> str:
    others = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
    return Path(paths[0]).name + others


def moment(backup: Backup) -> str:
    return f"{datetime.fromtimestamp(backup.created_at):%Y-%m-%d %H:%M}"


def content(backup: Backup) -> str:
    return f"{plural(backup.lessons, 'lesson')} and {plural(backup.failures, 'failure')}"


def backup_row(backup: Backup) -> Row:
    size = f"{max(backup.size / 1e6, 0.1):,.1f} MB"
    return Row(
        backup.path,
        moment(backup),
        " · ".join([_BACKUP_KINDS[backup.kind], content(backup), size]),
        icon="archive",
        trailing=ago(backup.created_at),
        tooltip=backup.path,
    )
