"""The types of `Memory.team`."""

from typing import TYPE_CHECKING

from afterwit.api._lazy import on_first_use

if TYPE_CHECKING:
    from afterwit.model.authority import Role as Role
    from afterwit.team.errors import ServerOffline as ServerOffline
    from afterwit.team.errors import ServerRefused as ServerRefused
    from afterwit.team.link import SyncReport as SyncReport
    from afterwit.team.members import ROLES as ROLES
    from afterwit.team.members import Member as Member
    from afterwit.team.readers import ReaderCode as ReaderCode
    from afterwit.team.server import run_server as run_server
    from afterwit.team.service import Team as Team
    from afterwit.team.service import TeamStatus as TeamStatus
    from afterwit.team.sharing import Outgoing as Outgoing
else:
    __all__, __getattr__ = on_first_use(
        {
            "afterwit.model.authority": "Role",
            "afterwit.team.errors": "ServerOffline ServerRefused",
            "afterwit.team.link": "SyncReport",
            "afterwit.team.members": "ROLES Member",
            "afterwit.team.readers": "ReaderCode",
            "afterwit.team.server": "run_server",
            "afterwit.team.service": "Team TeamStatus",
            "afterwit.team.sharing": "Outgoing",
        }
    )
