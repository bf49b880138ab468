"""The table of commands, and the one place that turns an error into a message and a status."""

import importlib
import os
import sys
from collections.abc import Sequence

import click

from afterwit import AfterwitError, BadInput, Cancelled, Failed, __version__
from afterwit.cli import console

# Heading, then module, then the names of the click commands in it.
SECTIONS: dict[str, dict[str, tuple[str, ...]]] = {
    "Every day": {
        "search": ("search", "recall"),
        "capture": ("add",),
        "library": ("list",),
        "records": ("show", "remember"),
        "run": ("run", "keep"),
        "guard": ("guard",),
        "review": ("review",),
        "talk": ("inbox", "comment"),
    },
    "Get started": {
        "harvest": ("harvest",),
        "demo": ("demo",),
        "exchange": ("import",),
        "agents": ("install",),
        "health": ("doctor",),
    },
    "Look after lessons": {
        "curation": ("lesson", "undo"),
        "runs": ("verify", "check"),
        "access": ("allow",),
        "review": ("purge",),
        "problems": ("problems",),
        "insights": ("digest",),
    },
    "Work as a team": {"team": ("team",), "sync": ("share", "sync", "server")},
    "With Gemini": {"assist": ("solve", "mentor", "reflect", "gemini")},
    "For coding agents and scripts": {
        "agents": ("rules", "mcp", "hook", "uninstall", "completion"),
        "review": ("outcome", "cluster"),
    },
    "Look after the store": {
        "backup": ("backup",),
        "exchange": ("export",),
        "records": ("store-status",),
        "health": ("metrics",),
        "search": ("index", "adapters"),
    },
}
_MODULES = {
    name: module
    for modules in SECTIONS.values()
    for module, names in modules.items()
    for name in names
}
_ALWAYS_JSON = (["remember"], ["recall"], ["outcome"], ["cluster"])


class _LazyGroup(click.Group):
    """Imports only the command that is called."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = importlib.import_module(f"afterwit.cli.{_MODULES[cmd_name]}")
        commands = [value for value in vars(module).values() if isinstance(value, click.Command)]
        nested = [c for g in commands if isinstance(g, click.Group) for c in g.commands.values()]
        return next(c for c in commands if c.name == cmd_name and c not in nested)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand as error:
            name = error.command_name
            raise click.NoSuchCommand(name, self._suggestion(ctx, name), ctx=ctx) from None

    def _suggestion(self, ctx: click.Context, typed: str) -> str:
        """Also finds `lesson approve` for `approve`."""
        from difflib import get_close_matches

        by_last_word = {name: [name] for name in _MODULES}
        for name in _MODULES:
            for inner in getattr(self.get_command(ctx, name), "commands", ()):
                by_last_word.setdefault(inner, []).append(f"{name} {inner}")
        word = typed.lower()
        nearest = get_close_matches(word, by_last_word, 1) or [
            known for known in _MODULES if word and known.startswith(word)
        ]
        meant = " or ".join(repr(name) for last in nearest[:3] for name in by_last_word[last])
        hint = f"Did you mean {meant}?" if meant else 'To look it up: afterwit search "TEXT"'
        return f"No such command {typed[:80]!r}. {hint}"

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, modules in SECTIONS.items():
            commands = [self.get_command(ctx, name) for names in modules.values() for name in names]
            rows = [(f"{c.name:12}", c.get_short_help_str(80)) for c in commands if c]
            with formatter.section(heading):
                formatter.write_dl(rows)


@click.group(
    "afterwit",
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="`afterwit COMMAND --help` has an example. `afterwit-desktop` opens the app.",
)
@click.version_option(__version__, prog_name="afterwit")
def afterwit() -> None:
    """A team's memory of what went wrong and what fixed it.

    AFTERWIT_HOME picks the store. Exit status: 0 done, 1 failed, 2 bad input.
    """


def run(arguments: Sequence[str]) -> int:
    console.tolerate_any_text()
    try:
        status = afterwit.main(arguments, "afterwit", standalone_mode=False)
        sys.stdout.flush()
        return status if isinstance(status, int) else 0
    except click.ClickException as error:
        error.show()
        if _wants_json(arguments):
            console.print_json(BadInput(error.format_message()).to_json())
        return error.exit_code
    except click.Abort:
        return _report(Cancelled(), arguments)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:
        return _report(_explained(error), arguments)


def _wants_json(arguments: Sequence[str]) -> bool:
    own = list(arguments[: arguments.index("--")] if "--" in arguments else arguments)
    is_read = own[:1] == ["recall"] and sys.stdout.isatty()  # it gets the message already
    return (own[:1] in _ALWAYS_JSON and not is_read) or "--json" in own


def _report(error: AfterwitError, arguments: Sequence[str]) -> int:
    if _wants_json(arguments):
        console.print_json(error.to_json())
    console.note(f"Error: {error}")
    return error.exit_status


def _explained(error: Exception) -> AfterwitError:
    if isinstance(error, AfterwitError):
        return error
    if isinstance(error, OSError) and error.strerror:
        return Failed(f"{error.filename or 'The system'}: {error.strerror}.")
    from afterwit.api.agents import Home
    from afterwit.api.health import explain_fault

    return explain_fault(error, Home.locate())
