"""The members, and what a lead does about them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

from PySide6.QtWidgets import QMenu, QWidget

from afterwit.api.team import ROLES, Member, Role, Team
from afterwit_desktop.session import Session
from afterwit_desktop.team.syncer import syncer_of
from afterwit_desktop.widgets.controls import Button, Choice, IconButton, literal
from afterwit_desktop.widgets.dialogs import Dialog, confirm, field
from afterwit_desktop.widgets.labels import Badge, ElidedLabel
from afterwit_desktop.widgets.layout import Divider, boxed, clear, column, row
from afterwit_desktop.widgets.surfaces import Card
from afterwit_desktop.widgets.wording import ago, plural

_ROLE_HINT = "Reviewers approve, retire and merge lessons. Leads also manage the team."


def act_as_lead(session: Session, act: Callable[[Team], None], told: str) -> None:
    job = session.run("Updating the team", lambda m, _: act(m.team), lambda _: session.toast(told))
    job.finished.connect(syncer_of(session).read_status)


def end_access(session: Session, end: Callable[[Team], list[str]], told: str) -> None:
    def tell(notices: list[str]) -> None:
        if not notices:
            session.toast(told)
            return
        # Not a toast: it may hold a password, or say that the job is not finished.
        dialog = Dialog(session.window, told, "\n\n".join(notices))
        dialog.cancel_button.setText("Close")
        dialog.open()

    job = session.run("Updating the team", lambda memory, _: end(memory.team), tell)
    job.finished.connect(syncer_of(session).read_status)


class People(Card):
    def __init__(self, session: Session) -> None:
        super().__init__(title="Members")
        self._session = session
        self._members: Sequence[Member] = ()

    def show_members(self, members: Sequence[Member]) -> None:
        if members == self._members:
            return
        self._members = members
        is_lead = any(member.is_you and member.role == "lead" for member in members)
        clear(self.body)
        for at, member in enumerate(sorted(members, key=lambda one: one.role != "pending")):
            if at:
                self.body.addWidget(Divider())
            self.body.addWidget(self._line(member, is_lead))

    def _line(self, member: Member, is_lead: bool) -> QWidget:
        is_pending = member.role == "pending"
        facts = [member.id, f"asked {ago(member.devices[0].since)}" if is_pending else ""]
        facts.append(plural(len(member.devices), "device") if len(member.devices) > 1 else "")
        who = column(
            ElidedLabel(member.name + " (you)" * member.is_you),
            ElidedLabel(" · ".join(filter(None, facts)), "caption"),
            spacing=1,
        )
        controls: list[QWidget] = []
        if is_lead and is_pending:
            controls.append(Button("Admit…", partial(self._admit, member)))
        else:
            controls.append(Badge(member.role.capitalize(), "warning" if is_pending else "neutral"))
        if is_lead:
            more = IconButton("more", f"Manage {member.name}")
            more.setMenu(self._menu(member, more))
            controls.append(more)
        return boxed(row(who, *controls, grow=who))

    def _menu(self, member: Member, parent: QWidget) -> QMenu:
        menu = QMenu(parent)
        if member.role == "pending":
            menu.addAction("Decline", partial(self._end, member.id, f"Declined {member.name}"))
            return menu
        for role in ROLES:
            if role != member.role:
                menu.addAction(f"Make a {role}", partial(self._set_role, member, role))
        menu.addSeparator()
        for device in member.devices if len(member.devices) > 1 else ():
            title = f"Shut out device {device.id}{' (this one)' * device.is_this}…"
            menu.addAction(title, partial(self._shut_out, device.id))
        menu.addAction(literal(f"Remove {member.name}…"), partial(self._remove, member))
        return menu

    def _admit(self, member: Member) -> None:
        text = f"Anyone with an invite can ask under any name. Check that they see {member.id}."
        dialog = Dialog(self._session.window, f"Admit {member.name}", text)
        options: dict[str, str] = {role: role.capitalize() for role in reversed(ROLES)}
        owners = {m.id: f"Another device of {m.name}" for m in self._members if m.role != "pending"}
        choice = Choice("Admit as", {**options, **owners})

        def admit() -> None:
            chosen = choice.value()
            role, owner = ("member", chosen) if chosen in owners else (chosen, "")
            act_as_lead(
                self._session,
                lambda team: team.admit(member.id, cast(Role, role), device_of=owner),
                f"Admitted {member.name}",
            )

        dialog.body.addLayout(field("Admit as", choice, _ROLE_HINT))
        dialog.add_button("Admit", dialog.accept)
        dialog.accepted.connect(admit)
        dialog.open()

    def _set_role(self, member: Member, role: Role) -> None:
        told = f"{member.name} is now a {role}"
        change = partial(act_as_lead, self._session, lambda t: t.set_role(member.id, role), told)
        if member.is_you:
            text = "Only another lead can make you a lead again."
            confirm(self._session.window, f"Become a {role}?", text, "Step down", change)
        else:
            change()

    def _remove(self, member: Member) -> None:
        text = (
            "What they have synced stays, and nothing else of theirs will count. Their login ends, "
            "and so do the invites that they made or joined with."
        )
        remove = partial(self._end, member.id, f"Removed {member.name}")
        confirm(self._session.window, f"Remove {member.name}?", text, "Remove", remove, danger=True)

    def _shut_out(self, device: str) -> None:
        text = "Nothing that it signs from now on will count. Its login and its invites end."
        shut_out = partial(self._end, device, "Shut the device out", only_device=True)
        confirm(
            self._session.window, "Shut this device out?", text, "Shut out", shut_out, danger=True
        )

    def _end(self, who: str, told: str, *, only_device: bool = False) -> None:
        end_access(self._session, lambda team: team.remove(who, only_device=only_device), told)
