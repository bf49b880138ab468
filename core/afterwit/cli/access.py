"""What a project's commands may see of this machine."""

import sys
from pathlib import Path

import click

from afterwit import BadInput
from afterwit.api.runs import Runs
from afterwit.cli import console


@click.command()
@click.option("--variable", "variables", multiple=True, metavar="NAME", help="Let this one in.")
@click.option("--folder", "folders", multiple=True, metavar="PATH", help="Let it in, read-only.")
@click.option("--yes", is_flag=True, help="Agree to all that the settings ask for.")
@click.option("--revoke", is_flag=True, help="Take back all that you allowed this project.")
@console.json_option
def allow(
    variables: tuple[str, ...], folders: tuple[str, ...], yes: bool, revoke: bool, as_json: bool
) -> None:
    """Let variables and folders into this project's sandbox.

    They are written to its .afterwit.toml. With no option, it shows what that file asks for,
    and asks about each entry that you have not allowed yet.

    \b
    Example:
      afterwit allow --variable RUSTFLAGS --folder ~/datasets
    """
    if revoke and (variables or folders or yes):
        raise BadInput("--revoke takes back everything. Use it alone.")
    runs, here = console.open_memory().runs, Path.cwd()
    if revoke:
        runs.access.revoke(here)
    elif variables or folders:
        runs.access.add(here, variables, folders)
    elif not (yes or as_json):
        ask_about_settings(runs, here)
    if yes:
        runs.access.allow(here, runs.access.wishes(here))
    wishes = runs.access.wishes(here)
    if as_json:
        console.print_json({"entries": wishes})
        return
    for wish in wishes:
        state = "allowed" if wish.is_allowed else "refused" if wish.objection else "waiting"
        console.say(f"{state:9}{wish}. {wish.objection}".rstrip(". "))
    if not wishes:
        console.say("This project asks for nothing. Name a --variable or a --folder to let in.")
    elif not revoke and any(wish.is_waiting for wish in wishes):
        console.note("To agree to what is waiting: afterwit allow --yes")


def ask_about_settings(runs: Runs, folder: Path) -> None:
    """Without a terminal to ask on, what waits stays out, and each run says so."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return
    for wish in runs.access.wishes(folder):
        question = f"This project's .afterwit.toml asks for {wish}. Let its commands have that?"
        if wish.is_waiting and click.confirm(question, err=True):
            runs.access.allow(folder, [wish])
