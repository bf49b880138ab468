"""What the search screen is asked to show."""

from msgspec import Struct


class Query(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An empty filter lets everything through."""

    text: str = ""
    kind: str = ""
    component: str = ""
    state: str = ""
    tier: str = ""
    scope: str = ""
    days: str = ""  # how far back

    @property
    def is_filtered(self) -> bool:
        return self != Query(text=self.text)
