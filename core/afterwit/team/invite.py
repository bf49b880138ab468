"""An invite: one line that says which team to ask, and how to reach its server."""

import base64
import re
import zlib
from typing import Annotated

import msgspec

from afterwit.model.errors import BadInput
from afterwit.model.membership import InviteId, Name
from afterwit.team.address import Address

FORMAT = 2
READER_FORMAT = 3
VALID_DAYS = 7
NEW_INVITE = "Ask a member for a new one."
_CODE = re.compile(r"afterwit-invite-(\d{1,4})-(.*)")
_MOST_BYTES = 1 << 20


class Invite(msgspec.Struct, frozen=True, omit_defaults=True):
    """Format 1 has the first two fields only, with the server's password in the address."""

    team: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{32}\Z")]
    """Derived from the founder's key, so a server cannot pass off another team."""
    server: Address
    id: InviteId | None = None
    expires: int | None = None
    team_name: Name | None = None
    has_logins: bool = False
    """If not, the address holds the password that all devices share."""
    is_reader: bool = False
    """The address holds a login that only reads, and nobody has to be admitted."""

    def code(self) -> str:
        packed = zlib.compress(msgspec.json.encode(self), level=9)
        text = base64.urlsafe_b64encode(packed).decode().rstrip("=")
        return f"afterwit-invite-{READER_FORMAT if self.is_reader else FORMAT}-{text}"


def is_code(text: str) -> bool:
    return "afterwit-invite-" in text


def parse_invite(code: str) -> Invite:
    # Mail and chat programs wrap long lines and add quotes.
    found = _CODE.fullmatch("".join(code.split()).strip("\"'`<>"))
    if not found:
        raise BadInput(
            "That is not an invite. An invite is one line that starts with “afterwit-invite-”; "
            "a member prints it with `afterwit team invite`."
        )
    if int(found[1]) > READER_FORMAT:
        raise BadInput("This invite comes from a newer Afterwit. Update Afterwit, then join.")
    unpacker = zlib.decompressobj()
    try:
        text = unpacker.decompress(base64.urlsafe_b64decode(found[2] + "=="), _MOST_BYTES)
        if unpacker.eof:  # zlib has checked its checksum
            return msgspec.json.decode(text, type=Invite)
    except (ValueError, zlib.error, msgspec.DecodeError):
        pass
    raise BadInput("This invite is damaged or cut short. Copy the whole line again.")
