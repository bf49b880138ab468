"""The insights screen and the weekly digest."""

from afterwit_desktop.contributions import Command
from afterwit_desktop.feature import Feature, lazy

FEATURE = Feature(
    name="insights",
    title="Insights",
    icon="insights",
    screen=lazy("afterwit_desktop.insights.screen:InsightsScreen"),
    commands=(
        Command(
            "digest",
            "Weekly summary…",
            lazy("afterwit_desktop.insights.digest:show_digest"),
            icon="file",
            menu="Tools",
        ),
    ),
)
