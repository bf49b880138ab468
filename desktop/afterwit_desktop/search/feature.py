"""What search adds to the window."""

from afterwit_desktop.feature import Feature
from afterwit_desktop.view import View

FEATURE = Feature("search", "Search", "search", screen=View)
