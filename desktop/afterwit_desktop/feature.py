"""What an area of the product adds to the window. Screens meet only here and in the session."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from PySide6.QtWidgets import QWidget

    from afterwit import Memory
    from afterwit.api.records import Details
    from afterwit_desktop.session import Session
    from afterwit_desktop.view import View

type Menu = Literal["File", "Edit", "View", "Go", "Tools", "Help"]


def lazy(target: str) -> Callable[..., Any]:
    """Stands for "module:name", and imports it when first called, so that launch stays quick."""
    module, _, name = target.partition(":")
    return lambda *arguments: getattr(import_module(module), name)(*arguments)


class Slot(Enum):
    """Places in one part of the window that another feature can fill."""

    NEIGHBOURHOOD = auto()  # beside the search results
    RUNS_TAB = auto()
    SETTINGS = auto()
    STATUS_BAR = auto()
    SIDEBAR = auto()  # under the list of screens


@dataclass(frozen=True)
class Pane:
    slot: Slot
    title: str
    build: Callable[[Session], QWidget]


@dataclass(frozen=True)
class Command:
    """In the palette, and in a menu if it names one. Called as `run(session, *arguments)`."""

    name: str
    title: str
    run: Callable[..., object]
    icon: str = ""
    shortcut: str = ""
    menu: Menu | None = None
    listed: bool = True  # False for one that only `Session.invoke` calls


@dataclass(frozen=True)
class RecordAction:
    """On a record's page and in context menus. Called as `run(session, ids)`."""

    name: str
    title: str
    run: Callable[[Session, Sequence[str]], object]
    icon: str = ""
    kinds: tuple[str, ...] = ("lesson",)  # empty for every kind
    takes: Literal["one", "several", "any"] = "one"
    applies: Callable[[Session, Details], bool] = lambda session, record: True
    prominent: bool = False  # a button on the page, where the others are in its menu


@dataclass(frozen=True)
class RecordPanel:
    """A section of a record's page. `build` returns None when it has nothing to show."""

    build: Callable[[Session, Details], QWidget | None]
    kinds: tuple[str, ...] = ("lesson",)
    place: Literal["top", "body", "end"] = "body"


@dataclass(frozen=True)
class Feature:
    name: str
    title: str
    icon: str
    screen: Callable[[Session], View] | None = None
    group: Literal["work", "setup", "hidden"] = "work"  # where the sidebar lists the screen
    count: Callable[[Memory], int] | None = None  # for the sidebar; called off the UI thread
    commands: tuple[Command, ...] = ()
    record_actions: tuple[RecordAction, ...] = ()
    record_panels: tuple[RecordPanel, ...] = ()
    panes: tuple[Pane, ...] = ()
    start: Callable[[Session], object] | None = None  # background work, once the window is up
    rescue: Callable[[Path, str], bool] | None = None  # (home, fault): True if the store was mended
