"""mentor and reflect."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click
import msgspec

from afterwit.api.assist import Advice, Reflection, Source
from afterwit.api.text import for_terminal
from afterwit.cli import console
from afterwit.cli.assist.bank import observation_json, print_observations

_SHOWN_OBSERVATIONS = 10


@click.command(cls=console.TakesText, context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, required=True, metavar="TEXT|-")
@click.option("--new", "new_session", is_flag=True, help="Start a new session.")
@console.json_option
def mentor(words: tuple[str, ...], new_session: bool, as_json: bool) -> None:
    """Ask a mentor that remembers the errors you met.

    Your message goes into your private bank, and the answer draws on your own history and the
    team's lessons. Without a key it quotes your earlier words and names the lessons, and the exit
    status is 1.

    \b
    Examples:
      afterwit mentor "RuntimeWarning: coroutine 'save' was never awaited"
      pytest 2>&1 | afterwit mentor -
    """
    text = console.read_text() if words == ("-",) else " ".join(words)
    service = console.open_memory().assistant.mentor
    with _streaming(as_json) as show:

        def watch(advice: Advice) -> None:
            if advice.notice and not advice.text and not as_json:
                console.say(f"{advice.notice}\n", fg="yellow")
            show(advice.text)

        advice = service.ask(text, new_session=new_session, on_update=watch)
    if as_json:
        console.print_json(advice)
    else:
        _print_sources(advice)
    _end(advice.caveat, advice.error)


@click.command()
@click.argument("question", nargs=-1)
@console.json_option
def reflect(question: tuple[str, ...], as_json: bool) -> None:
    """See what you keep bringing to the mentor.

    Counts and trends come from your bank and need no key. With one, Gemini says what to learn.

    \b
    Example:
      afterwit reflect
    """
    service = console.open_memory().assistant.mentor
    if not as_json:
        _print_stock(service.take_stock())
    with _streaming(as_json) as show:
        reflection = service.reflect(" ".join(question), on_update=lambda so_far: show(so_far.text))
    if as_json:
        observations = [observation_json(each) for each in reflection.observations]
        console.print_json(msgspec.structs.asdict(reflection) | {"observations": observations})
    else:
        _print_sources(reflection)
    _end(reflection.note, reflection.error)


@contextmanager
def _streaming(silent: bool) -> Iterator[Callable[[str], None]]:
    """Takes the text so far: rendered on a terminal, and passed on as it is to a pipe."""
    if sys.stdout.isatty() and not silent:
        from rich.live import Live
        from rich.markdown import Markdown

        with Live(redirect_stdout=False, redirect_stderr=False) as live:
            yield lambda text: live.update(Markdown(for_terminal(text)))
        return
    written = 0

    def write(text: str) -> None:
        nonlocal written
        if not silent:
            console.say(text[written:], nl=False)
            written = len(text)

    yield write
    if written:
        console.say()


def _print_sources(answer: Advice | Reflection) -> None:
    listed = answer.cited
    if listed:
        console.say("\nSources" if answer.text else "On record", bold=True)
    for source in listed:
        console.say(f"[{source.label}] {_named(source)}: {source.detail}\n     {source.link}")


def _named(source: Source) -> str:
    return f"“{source.title}”" if source.kind == "observation" else source.title


def _print_stock(stock: Reflection) -> None:
    if not stock.encounters:
        return
    print_observations(stock.observations[:_SHOWN_OBSERVATIONS])
    console.say(f"\nMessages on record: {stock.encounters}. Sessions: {stock.sessions}.")
    if rated := ", ".join(f"{result} {count}" for result, count in stock.advice.items()):
        console.say(f"Advice, as you rated it: {rated}.")
    console.say()


def _end(note: str, error: str) -> None:
    if note:
        console.note(note)
    if error:
        console.note(f"Error: {error}")
        click.get_current_context().exit(1)
