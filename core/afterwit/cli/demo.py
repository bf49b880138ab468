"""The starter lessons."""

import click

from afterwit.cli import console


@click.command()
@click.option("--remove", is_flag=True, help="Take them out again, with the runs of their checks.")
@console.json_option
def demo(remove: bool, as_json: bool) -> None:
    """Load the starter lessons.

    They are about Python, SQLite, git, the shell and PostgreSQL, and each has a check to run.
    Those whose mistake shows in code have guards, which are renewed unless you changed them.

    \b
    Example:
      afterwit demo
      afterwit verify starter-unique-index-blocks-writes
    """
    memory = console.open_memory()
    verb = "Updated" if memory.exchange.starter_loaded() else "Loaded"
    count = memory.exchange.remove_starter() if remove else memory.exchange.load_starter()
    if count and not remove:
        with console.progress_bar() as progress:
            memory.build_index(progress)
    if as_json:
        console.print_json({"removed" if remove else "lessons": count})
    elif remove:
        console.say(f"Removed {count} starter lessons." if count else "No starter lesson is here.")
    else:
        console.say(f"{verb} {count} starter lessons." if count else "They are loaded already.")
        console.say('Try: afterwit search "database is locked"')
        console.say("     afterwit verify starter-unique-index-blocks-writes")
        console.say("     afterwit guard --all")
