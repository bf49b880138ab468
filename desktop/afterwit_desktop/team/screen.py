"""The Team screen: set-up for someone alone, and for a member the people, rules and activity."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtWidgets import QCheckBox, QMenu, QStackedWidget, QTabWidget, QWidget

from afterwit import Memory, Progress
from afterwit.api.team import Member, ReaderCode, TeamStatus
from afterwit.window import Activity, RejectedEvent
from afterwit_desktop.session import Session
from afterwit_desktop.team.people import People, act_as_lead
from afterwit_desktop.team.readers import Readers
from afterwit_desktop.team.setup import Setup, change_server, use_code
from afterwit_desktop.team.sharing import share, share_project
from afterwit_desktop.team.status import describe
from afterwit_desktop.team.syncer import syncer_of
from afterwit_desktop.view import View
from afterwit_desktop.widgets.controls import Button, IconButton
from afterwit_desktop.widgets.dialogs import confirm
from afterwit_desktop.widgets.labels import Badge, ElidedLabel, Label
from afterwit_desktop.widgets.layout import STRETCH, ScrollPage, boxed, clear, column, row
from afterwit_desktop.widgets.rows import Row, RowList
from afterwit_desktop.widgets.surfaces import Banner, Card, PageHeader
from afterwit_desktop.widgets.wording import ago, capitalized

_MOST_REJECTED = 500
_FIRST_STEPS = "Next, copy an invite and send it. Whoever uses it appears here to admit."
_READING = "You read this team’s records. What you record stays on this machine."
_PRIVATE = (
    "Records stay on this machine until you share them. So do your searches, unless you report "
    "that a lesson does not fit one."
)


@dataclass(frozen=True)
class _Overview:
    status: TeamStatus
    members: list[Member]
    readers: list[ReaderCode]
    projects: list[str]
    activity: list[Activity]
    rejected: list[RejectedEvent]


def _overview(memory: Memory) -> _Overview | None:
    team = memory.team
    status = team.status()
    if status is None:
        return None
    return _Overview(
        status,
        team.members(),
        team.readers(),
        team.shared_projects(),
        team.activity(),
        team.rejected(),
    )


def _invite(memory: Memory, _: Progress) -> tuple[str, str]:
    """The code, and what to call it."""
    code, status = memory.team.invite(), memory.team.status()
    if status and not status.has_logins:
        return code, "an invite. It holds the server’s password, so send it privately."
    if status and status.state == "offline":
        return code, "an invite. It works after your next sync."
    return code, "an invite. It works for seven days."


class TeamScreen(View):
    shows = ("team",)
    shows_local = ("name",)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._syncer = syncer_of(session)
        self._projects_shown: list[str] = []
        self._state = Badge()
        self._controls = self._build_controls()
        self._header = PageHeader("Team", "", self._controls)
        self._banner = Banner()
        self._people = People(session)
        self._readers = Readers(session)
        self._setup = Setup(session)
        self._pages = QStackedWidget()
        self._team = self._build_team()
        for page in (QWidget(), self._setup, self._team):
            self._pages.addWidget(page)
        self.setLayout(column(self._header, self._pages, spacing=0))
        self._controls.hide()
        self._syncer.changed.connect(self.invalidate)

    def refresh(self) -> None:
        self.session.read(self, _overview, self._show)

    def navigate(self, argument: str) -> None:
        if argument == "rejected":
            self._tabs.setCurrentWidget(self._rejected)

    def _build_controls(self) -> QWidget:
        more = IconButton("more", "More")
        menu = QMenu(more)
        self._for_members = (
            menu.addAction("Mend the server’s copy…", self._mend),
            menu.addAction("Change the server…", partial(change_server, self.session)),
        )
        menu.addAction("Leave the team…", self._leave)
        more.setMenu(menu)
        self._invite = Button("Copy invite", self._copy_invite, icon="copy")
        self._code = Button("Enter a code…", partial(use_code, self.session))
        sync = Button("Sync now", self._syncer.sync_now, icon="sync", kind="primary")
        return boxed(row(self._state, 4, self._invite, self._code, sync, more))

    def _build_team(self) -> QWidget:
        self._approved = QCheckBox("Agents get a teammate’s lesson only once it is approved")
        self._approved.clicked.connect(lambda is_on: self._set_rules(approved=is_on))
        self._second = QCheckBox("A lesson needs a second person’s approval")
        self._gemini = QCheckBox("Members may use Gemini")
        self._second.clicked.connect(lambda is_on: self._set_rules(second=is_on))
        self._gemini.clicked.connect(lambda is_on: self._set_rules(gemini=is_on))
        self._only_leads = Label("Only a lead can change these.", "caption")
        self._rules = Card(
            self._approved, self._second, self._gemini, self._only_leads, title="Rules"
        )
        self._projects = column()
        share_all = Button("Share all…", partial(share, self.session), icon="share")
        by_default = Button("Share a project by default…", partial(share_project, self.session))
        self._sharing = Card(
            Label(_PRIVATE, "muted", wrap=True),
            self._projects,
            row(share_all, by_default, STRETCH),
            title="Sharing",
        )
        self._activity, self._rejected = RowList("Activity", lines=1), RowList("Rejected events")
        self._activity.opened.connect(self._open)
        self._tabs = QTabWidget(documentMode=True)
        self._tabs.addTab(self._activity, "Activity")
        self._tabs.addTab(self._rejected, "Rejected")
        cards = ScrollPage(
            self._banner,
            self._people,
            self._sharing,
            self._rules,
            self._readers,
            max_width=760,
        )
        sides = row(cards, column(self._tabs, margins=(0, 12, 20, 20)), spacing=0)
        sides.setStretch(0, 1)
        sides.setStretch(1, 1)
        return boxed(sides)

    def _show(self, overview: _Overview | None) -> None:
        self._pages.setCurrentWidget(self._team if overview else self._setup)
        self._controls.setVisible(overview is not None)
        if overview is None:
            self._header.subtitle.setText("")
            return
        self._show_status(overview.status, is_alone=len(overview.members) == 1)
        self._people.show_members(overview.members)
        self._readers.show_codes(overview.readers)
        self._show_projects(overview.projects)
        self._activity.set_rows(
            [
                Row(
                    f"{at} {one.record_id}",
                    f"{one.who} {one.what}",
                    icon=one.record_id.partition("_")[0] or "team",
                    trailing=ago(one.at),
                    tooltip=f"{one.who} {one.what}",
                )
                for at, one in enumerate(overview.activity)
            ]
        )
        self._show_rejected(overview.rejected)

    def _show_status(self, status: TeamStatus, *, is_alone: bool) -> None:
        words, _, tone = describe(status)
        self._state.setText(words)
        self._state.set_tone(tone)
        last = f"synced {ago(status.synced_at)}" if status.synced_at else ""
        self._header.subtitle.setText(" · ".join(filter(None, (status.name, status.server, last))))
        waiting = (
            f"Ask a lead to admit you. They should see the id {status.device}. "
            "The team’s lessons and members arrive after that."
        )
        is_reader = status.role == "reader"
        if status.message or status.role == "pending":
            self._banner.say(status.message or waiting, tone)
        else:
            self._banner.say(_READING if is_reader else _FIRST_STEPS * is_alone, "accent")
        self._invite.setVisible(not is_reader)
        self._sharing.setVisible(not is_reader)
        for action in self._for_members:
            action.setVisible(not is_reader)
        self._code.setVisible(status.role in ("reader", "removed"))
        self._readers.setVisible(status.role == "lead" and status.has_logins)
        self._invite.setEnabled(status.role not in ("pending", "removed"))
        self._rules.setVisible(status.role != "pending")  # they arrive with the admission
        rules = {
            self._approved: status.policy.approved_only,
            self._second: status.policy.second_approval,
            self._gemini: status.policy.gemini,
        }
        for box, is_on in rules.items():
            box.setChecked(is_on)
            box.setEnabled(status.role == "lead")
        self._only_leads.setVisible(status.role != "lead")

    def _show_projects(self, projects: list[str]) -> None:
        if projects == self._projects_shown:
            return
        self._projects_shown = projects
        clear(self._projects)
        for project in projects:
            name = ElidedLabel(f"{project} is shared by default")
            stop = IconButton("close", f"Stop sharing {project}", partial(self._stop, project))
            self._projects.addLayout(row(name, stop, grow=name))

    def _show_rejected(self, rejected: list[RejectedEvent]) -> None:
        self._tabs.setTabText(1, f"Rejected ({len(rejected):,})")
        self._tabs.setTabVisible(1, bool(rejected))
        self._rejected.set_rows(
            [
                Row(
                    one.event,
                    capitalized(one.reason),
                    f"In the name of {one.author}" if one.author else "From someone unknown",
                    "shield",
                    trailing=one.event[:8],
                    tooltip=one.reason,
                )
                for one in rejected[:_MOST_REJECTED]
            ]
        )

    def _open(self, row_id: str) -> None:
        if record_id := row_id.partition(" ")[2]:
            self.session.open_record(record_id)

    def _set_rules(
        self, second: bool | None = None, gemini: bool | None = None, approved: bool | None = None
    ) -> None:
        act_as_lead(
            self.session,
            lambda team: team.set_policy(
                second_approval=second, gemini=gemini, approved_only=approved
            ),
            "Changed the team’s rules",
        )

    def _stop(self, project: str) -> None:
        self.session.run(
            "Updating",
            lambda memory, _: memory.team.share_project(project, shared=False),
            lambda _: self.invalidate(),
        )

    def _copy_invite(self) -> None:
        self.session.run("Inviting", _invite, lambda made: self.session.copy(*made))

    def _mend(self) -> None:
        def mend() -> None:
            job = self.session.run(
                "Mending the server’s copy",
                lambda memory, progress: memory.team.sync(progress, full=True),
                lambda _: self.session.toast("The server’s copy is written anew"),
            )
            job.finished.connect(self._syncer.read_status)

        text = (
            "This writes the team’s log and graph anew, whatever was done to them on the server. "
            "Each member’s next sync adds what only they have."
        )
        confirm(self.session.window, "Mend the server’s copy?", text, "Mend", mend)

    def _leave(self) -> None:
        def leave() -> None:
            job = self.session.run("Leaving", lambda memory, _: memory.team.leave())
            job.finished.connect(self._syncer.read_status)

        text = "This device stops syncing. The team’s records stay here as private ones."
        confirm(self.session.window, "Leave the team?", text, "Leave", leave, danger=True)
