"""The types of `Memory.team`."""

from afterwit.model.authority import Role
from afterwit.model.membership import Policy
from afterwit.team.activity import Activity
from afterwit.team.errors import ServerOffline, ServerRefused
from afterwit.team.health import Concern
from afterwit.team.link import SyncReport
from afterwit.team.members import ROLES, Member, MemberDevice
from afterwit.team.service import RejectedEvent, Team, TeamStatus
from afterwit.team.sharing import Outgoing

__all__ = [
    "ROLES",
    "Activity",
    "Concern",
    "Member",
    "MemberDevice",
    "Outgoing",
    "Policy",
    "RejectedEvent",
    "Role",
    "ServerOffline",
    "ServerRefused",
    "SyncReport",
    "Team",
    "TeamStatus",
]
