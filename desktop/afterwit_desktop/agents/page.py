"""One card for each coding agent, with its state and a button to connect or remove."""

from collections.abc import Sequence

from afterwit.api.agents import FileChange, HarnessStatus, Installer
from afterwit_desktop.session import Session
from afterwit_desktop.theme.colors import Tone
from afterwit_desktop.view import View
from afterwit_desktop.widgets.controls import Button
from afterwit_desktop.widgets.dialogs import confirm
from afterwit_desktop.widgets.labels import Badge, Label
from afterwit_desktop.widgets.layout import STRETCH, clear, column, row
from afterwit_desktop.widgets.surfaces import Banner, Card
from afterwit_desktop.widgets.wording import plural

_INTRODUCTION = (
    "A connected agent is handed the lessons that fit its prompt or a failed command, and what it "
    "records waits in the review queue."
)
_STATES: dict[str, tuple[str, Tone]] = {
    "installed": ("Connected", "success"),
    "outdated": ("Needs an update", "warning"),
    "not_installed": ("Not connected", "neutral"),
    "unreadable": ("Settings unreadable", "danger"),
}


class AgentsPage(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._banner = Banner()
        self._cards = column(spacing=8)
        introduction = Label(_INTRODUCTION, "muted", wrap=True)
        self.setLayout(column(introduction, self._banner, self._cards, STRETCH, spacing=12))

    def refresh(self) -> None:
        self.session.read(self, lambda memory: Installer(memory.home).status(), self._show)

    def _show(self, agents: Sequence[HarnessStatus]) -> None:
        clear(self._cards)
        for agent in agents:
            self._cards.addWidget(self._card(agent))

    def _card(self, agent: HarnessStatus) -> Card:
        controls = []
        if agent.state in ("installed", "outdated"):
            controls.append(self._button("Remove", agent, add=False))
        if agent.state != "installed":
            verb = "Update" if agent.state == "outdated" else "Connect"
            controls.append(self._button(verb, agent, add=True))
        presence = "Found on this machine" if agent.detected else "Not found on this machine"
        heading = row(Label(agent.title, "strong"), Badge(*_STATES[agent.state]), STRETCH)
        note = Label(agent.detail or presence, "muted", wrap=True)
        texts = column(heading, note, spacing=4)
        return Card(row(texts, *controls, grow=texts))

    def _button(self, verb: str, agent: HarnessStatus, *, add: bool) -> Button:
        button = Button(f"{verb}…", lambda: self._change(verb, agent, add=add, dry_run=True))
        button.setAccessibleName(f"{verb} {agent.title}")
        return button

    def _change(self, verb: str, agent: HarnessStatus, *, add: bool, dry_run: bool) -> None:
        change = Installer.install if add else Installer.uninstall

        def ask(changes: Sequence[FileChange]) -> None:
            listing = "\n".join(f"{c.action.capitalize()} {c.path}" for c in changes)
            confirm(
                self,
                f"{verb} {agent.title}?",
                f"Your other settings stay, and each file is backed up first.\n\n{listing}",
                verb,
                lambda: self._change(verb, agent, add=add, dry_run=False),
            )

        def finish(changes: Sequence[FileChange]) -> None:
            next_step = agent.next_step if add else ""
            state = "connected" if add else "no longer connected"
            files = plural(len(changes), "file")
            message = f"{agent.title} is {state}: {files} changed. {next_step}"
            self._banner.say(message.strip(), "success")
            self.invalidate()

        self.session.run(
            f"Setting up {agent.title}",
            lambda memory, _: change(Installer(memory.home), [agent.name], dry_run=dry_run),
            ask if dry_run else finish,
            self._banner.show_error,
            owner=self,
        )
