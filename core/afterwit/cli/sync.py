"""`share`, `sync` and `server`: how records reach the team."""

import signal
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click

from afterwit import Memory
from afterwit.api.team import Outgoing
from afterwit.cli import console
from afterwit.cli.console import json_option, open_memory, progress_bar, say

_MOST_LISTED = 30
_MOST_EMBEDDED_AT_ONCE = 500


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--all", "everything", is_flag=True, help="All your private lessons and failures.")
@click.option(
    "--project",
    default="",
    help="All of a project's (a remote, or . for this one), now and at every later sync.",
)
@click.option("--stop", is_flag=True, help="With --project: keep its new records private again.")
@click.option("--dry-run", is_flag=True, help="Show every field that would leave, and stop.")
@click.option("--yes", is_flag=True, help="Do not ask. Only a terminal is asked.")
@json_option
def share(
    ids: tuple[str, ...],
    everything: bool,
    project: str,
    stop: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Make private records the team's, with their evidence. It cannot be undone.

    The next sync sends them.

    Example: afterwit share --all --dry-run
    """
    if sum(map(bool, (ids, everything, project))) != 1 or (stop and not project):
        raise click.UsageError("Give some ids, or --all, or --project (with or without --stop).")
    team = open_memory().team
    preview = [] if stop else team.preview(ids or None, project=project)
    if not as_json and not stop:
        _show(preview, in_full=dry_run)
    if not dry_run:
        if preview and not (yes or as_json) and sys.stdin.isatty():
            click.confirm("Share these with the team? It cannot be undone.", abort=True)
        with progress_bar() as progress:
            team.share(preview, progress)
        if project:
            team.share_project(project, shared=not stop)
    if as_json:
        records = [
            {"id": o.id, "kind": o.record.kind, "is_evidence": o.is_evidence, "fields": o.fields}
            for o in preview
        ]
        console.print_json({"shared": 0 if dry_run else len(preview), "records": records})
    elif not dry_run:
        if preview:
            say("Shared. `afterwit sync` sends them.")
        if project:
            say(f"Projects shared by default: {', '.join(team.shared_projects()) or 'none'}.")


def _show(preview: Sequence[Outgoing], *, in_full: bool) -> None:
    if not preview:
        say("Nothing private is left to share.")
        return
    shown = preview if in_full else preview[:_MOST_LISTED]
    for one in shown:
        say(one.text())
    if len(shown) < len(preview):
        say(f"… and {len(preview) - len(shown):,} more, which --dry-run shows.")
    counts = Counter(one.record.kind for one in preview)
    listed = ", ".join(f"{n:,} {kind}{'s' * (n != 1)}" for kind, n in counts.items())
    say(f"Leaving this machine: {listed}.", bold=True)


@click.command()
@click.option(
    "--full",
    is_flag=True,
    help="Write the server's log and graph anew, whatever was done to them.",
)
@click.option("--no-wait", is_flag=True, help="End before what arrived is indexed by meaning.")
@json_option
def sync(full: bool, no_wait: bool, as_json: bool) -> None:
    """Send your shared changes to the team, and receive theirs.

    Example: afterwit sync --json
    """
    memory = open_memory()
    team = memory.team
    with progress_bar() as progress:
        report = team.sync(progress, full=full)
    if report.pulled and not no_wait:
        embed_arrivals(memory)
    if as_json:
        console.print_json(report)
    else:
        say(f"Sent {report.pushed:,}, received {report.pulled:,}, rejected {report.rejected:,}.")
    if report.reseeded:
        console.note("The server had been wiped or restored. It has this store's copy again.")
    if report.repaired:
        console.note(
            "The server's log had been altered, and is mended. Whatever it still lacks comes "
            "back when the other members sync.",
            fg="yellow",
        )
    if report.rejected:
        console.note("`afterwit team rejected` says why.", fg="yellow")
    status = team.status()
    if status and status.role == "pending":
        console.note(status.message or "You wait for a lead to admit you.")
    elif status and status.role == "reader" and not as_json:
        console.note("This store only reads the team's records. What you record here stays here.")


def embed_arrivals(memory: Memory) -> None:
    """A few get their vectors at once. A whole history must not hold up the sync."""
    pending = memory.index_status().pending
    if pending > _MOST_EMBEDDED_AT_ONCE:
        console.note(
            f"{pending:,} records are found by their words only, until "
            "`afterwit index build --resume` or the desktop has indexed them."
        )
    elif pending:
        with progress_bar() as progress:
            memory.build_index(progress)


@click.group()
def server() -> None:
    """Run a FalkorDB server for teams.

    Example: afterwit server start --dir ./falkordb --port 6379
    """


@server.command()
@click.option(
    "--dir", "folder", type=click.Path(path_type=Path), required=True, help="For its data."
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=6379, show_default=True, help="0 picks one."
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="0.0.0.0 serves other machines too, over TLS.",
)
def start(folder: Path, port: int, host: str) -> None:
    """Run a durable FalkorDB until Ctrl-C or SIGTERM. The first line is its URL, with password.

    Example: afterwit server start --dir ./falkordb --port 6379
    """
    from afterwit.api.team import run_server

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), run_server(folder, port, host) as running:
        say(running.address.url())
        running.wait()
