"""`team`: founding, joining and running a team."""

from datetime import datetime
from pathlib import Path

import click

from afterwit import Memory
from afterwit.api.team import ROLES, Role, ServerOffline, ServerRefused, Team, TeamStatus
from afterwit.cli import console
from afterwit.cli.console import json_option, open_memory, progress_bar, say
from afterwit.cli.sync import embed_arrivals

_name_option = click.option(
    "--name", "own_name", help="Your name as the team sees it. Default: your git user name."
)
_certificate_option = click.option(
    "--ca",
    "certificate",
    type=click.Path(path_type=Path),
    help="The certificate (PEM) of a private issuer of the server's TLS certificate.",
)


@click.group()
def team() -> None:
    """Found, join and run a team. These commands sync by themselves.

    Example: afterwit team members
    """


@team.command()
@click.argument("name")
@click.option(
    "--server",
    metavar="URL",
    required=True,
    envvar="AFTERWIT_SERVER",
    show_envvar=True,
    help="redis://:PASSWORD@HOST:PORT, or rediss://… for TLS.",
)
@_certificate_option
@_name_option
def create(name: str, server: str, certificate: Path | None, own_name: str | None) -> None:
    """Found a team, with you as its lead.

    Example: afterwit team create Platform --server redis://:PASSWORD@localhost:6379
    """
    _memory_of(own_name).team.create(name, server, certificate=certificate)
    say(f"You lead {name}. `afterwit team invite` prints a code for others to join with.")


@team.command()
@click.option(
    "--reader",
    is_flag=True,
    help="A code that reads the team's records at once and changes nothing. Leads only.",
)
@click.option("--label", default="", help="With --reader: who the code is for, such as CI.")
def invite(reader: bool, label: str) -> None:
    """Print a code with which people can ask to join for seven days, or one that only reads.

    \b
    Examples:
      afterwit team invite
      afterwit team invite --reader --label CI
    """
    if label and not reader:
        raise click.UsageError("--label goes with --reader.")
    own = open_memory().team
    say(own.invite_reader(label) if reader else own.invite())
    now = _status(own)
    if reader:
        console.note(
            "Whoever has this code reads all shared records, so keep it as a secret. It is shown "
            f"only now, and works until `afterwit team revoke {own.readers()[-1].id}`."
        )
    if now.state == "offline":
        console.note(f"{now.message} The invite works after your next sync.", fg="yellow")
    if not now.has_logins:
        console.note(
            "Devices have no logins of their own on this server, so the invite holds its password "
            "and reads everything. Send it privately.",
            fg="yellow",
        )
    if now.is_local:
        console.note(
            "It names a loopback address, so it works on this machine only. For others, first "
            "run `afterwit team connect URL` with the address that they reach the server at."
        )


@team.command()
@json_option
def readers(as_json: bool) -> None:
    """List the reader codes that work.

    Example: afterwit team readers
    """
    found = _synced_if_possible().readers()
    if as_json:
        return console.print_json({"readers": found})
    if not found:
        return say("There is no reader code. `afterwit team invite --reader` makes one.")
    rows = [(code.id, code.label, code.made_by, _moment(code.made_at)) for code in found]
    return console.print_table(rows, ("ID", "Label", "Made by", "When"))


@team.command()
@click.argument("code", metavar="ID")
def revoke(code: str) -> None:
    """End a reader code, named by its id, its label or the code itself. Leads only.

    Example: afterwit team revoke CI
    """
    notices = open_memory().team.revoke_reader(code)
    say("Revoked. Its holders keep what they have read.")
    for notice in notices:
        say(notice)


@team.command()
@click.argument("code", envvar="AFTERWIT_INVITE")
@_name_option
@click.option("--no-wait", is_flag=True, help="End before what arrived is indexed by meaning.")
def join(code: str, own_name: str | None, no_wait: bool) -> None:
    """Ask to join the team of an invite, or read it with a reader code.

    With - as the code, read it from standard input, and with none from AFTERWIT_INVITE.

    Example: afterwit team join afterwit-invite-2-eNqrVipJTcxV…
    """
    memory = _memory_of(own_name)
    own = memory.team
    with progress_bar() as progress:
        own.join(console.read_text() if code == "-" else code, progress=progress)
    if not no_wait:
        embed_arrivals(memory)
    now = _status(own)
    if now.role == "pending":
        say(f"You asked to join {now.name}. Ask a lead to run: afterwit team admit {now.device}")
    elif now.role == "reader":
        say(f"You can read {now.name}. `afterwit sync` brings its later changes.")
    else:
        say(f"You are a {now.role} of {now.name}.")


@team.command()
@json_option
def members(as_json: bool) -> None:
    """List the members, and those who wait to be admitted.

    Example: afterwit team members --json
    """
    found = _synced_if_possible().members()
    if as_json:
        return console.print_json({"members": found})
    rows = [
        (m.id, m.name + " (you)" * m.is_you, m.role, " ".join(device.id for device in m.devices))
        for m in found
    ]
    return console.print_table(rows, ("ID", "Name", "Role", "Devices"))


@team.command()
@click.argument("member", metavar="ID")
@click.option("--role", type=click.Choice(ROLES), default="member", show_default=True)
@click.option("--device-of", metavar="ID", default="", help="It is this member's further device.")
def admit(member: str, role: Role, device_of: str) -> None:
    """Admit someone who asked to join. Leads only.

    Anyone with an invite can ask under any name, so compare the id with the one that they see.

    Example: afterwit team admit 3f9c2a7be01d4c55 --role reviewer
    """
    open_memory().team.admit(member, role, device_of=device_of)
    say("Admitted the device." if device_of else f"Admitted as a {role}.")


@team.command("role")
@click.argument("member", metavar="ID")
@click.argument("role", type=click.Choice(ROLES))
def change_role(member: str, role: Role) -> None:
    """Change a member's role. Leads only.

    Example: afterwit team role 3f9c2a7be01d4c55 lead
    """
    open_memory().team.set_role(member, role)
    say(f"Their role is now {role}.")


@team.command()
@click.argument("member", metavar="ID")
@click.option("--device", "only_device", is_flag=True, help="Only the device with this id.")
def remove(member: str, only_device: bool) -> None:
    """Remove a member or a lost device, or decline a request. Leads only.

    It ends their login, and the invites that they made or joined with.

    Example: afterwit team remove 3f9c2a7be01d4c55
    """
    notices = open_memory().team.remove(member, only_device=only_device)
    say("Removed." if notices else "Removed. Their login and their invites have ended.")
    for notice in notices:
        say(notice)


@team.command()
@click.option(
    "--second-approval/--no-second-approval",
    default=None,
    help="Whether a lesson needs the approval of someone other than its author.",
)
@click.option("--gemini/--no-gemini", default=None, help="Whether members may use Gemini.")
@click.option(
    "--approved-only/--no-approved-only",
    default=None,
    help="Whether a teammate's lesson reaches recall, hooks and guards only once it is approved.",
)
@json_option
def policy(
    second_approval: bool | None, gemini: bool | None, approved_only: bool | None, as_json: bool
) -> None:
    """Show the team's rules, or change them as a lead.

    Example: afterwit team policy --second-approval --no-gemini
    """
    own = _synced_if_possible()
    own.set_policy(second_approval=second_approval, gemini=gemini, approved_only=approved_only)
    rules = _status(own).policy
    if as_json:
        return console.print_json(rules)
    rows = [
        ("Approved lessons only", rules.approved_only),
        ("Second approval", rules.second_approval),
        ("Gemini", rules.gemini),
    ]
    return console.print_table([(name, "on" if is_on else "off") for name, is_on in rows])


@team.command()
@json_option
def status(as_json: bool) -> None:
    """Show your role, the server, and whether everything is synced.

    Example: afterwit team status
    """
    own = _synced_if_possible()
    now, projects = _status(own), own.shared_projects()
    if as_json:
        return console.print_json(now)
    return console.print_table(
        [
            ("Team", now.name),
            ("Your role", now.role),
            ("This device", now.device),
            ("Server", now.server),
            ("Graph", now.graph),
            ("State", now.state),
            ("Unsent changes", now.unsent),
            ("Last sync", _moment(now.synced_at) if now.synced_at else "never"),
            ("Shared projects", ", ".join(projects) or "none"),
        ]
    )


@team.command()
@click.option("--limit", type=click.IntRange(1, 10_000), default=20, show_default=True)
@json_option
def activity(limit: int, as_json: bool) -> None:
    """Show who did what lately.

    Example: afterwit team activity --limit 50
    """
    found = _synced_if_possible().activity(limit)
    if as_json:
        return console.print_json({"activity": found})
    return console.print_table([(_moment(one.at), f"{one.who} {one.what}") for one in found])


@team.command()
@json_option
def rejected(as_json: bool) -> None:
    """List the events that were forged, or whose author had no authority.

    Example: afterwit team rejected
    """
    found = _synced_if_possible().rejected()
    if as_json:
        return console.print_json({"rejected": found})
    if not found:
        return say("No event was rejected.")
    rows = [(one.event[:12], one.author or "unknown", one.reason) for one in found]
    return console.print_table(rows, ("Event", "Claims to be from", "Reason"))


@team.command()
@click.argument("url", envvar="AFTERWIT_SERVER")
@_certificate_option
def connect(url: str, certificate: Path | None) -> None:
    """Use a new address or password for the server. An empty server is filled from this store.

    A member who has a login on that server can leave the password out.

    Example: afterwit team connect rediss://:PASSWORD@falkor.example.com:6379
    """
    own = open_memory().team
    with progress_bar() as progress:
        own.connect(url, certificate=certificate, progress=progress)
    say(f"Connected to {_status(own).server}.")


@team.command()
@click.confirmation_option(prompt="Stop syncing, and keep the team's records as private ones?")
def leave() -> None:
    """Stop syncing on this device. The team's records stay here as private ones.

    Example: afterwit team leave --yes
    """
    open_memory().team.leave()
    say("You left. The team lists this device until a lead removes it.")


def _memory_of(name: str | None) -> Memory:
    memory = open_memory()
    if name:
        memory.name = name
    return memory


def _synced_if_possible() -> Team:
    own = open_memory().team
    try:
        own.sync()
    except (ServerOffline, ServerRefused) as error:
        console.note(f"{error} This is as of the last sync.", fg="yellow")
    return own


def _status(own: Team) -> TeamStatus:
    now = own.status()
    assert now is not None
    return now


def _moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M}"
