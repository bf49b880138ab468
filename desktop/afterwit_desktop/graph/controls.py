"""How the graph is steered, for someone who asks."""

from PySide6.QtWidgets import QGridLayout, QWidget

from afterwit_desktop.widgets.dialogs import Dialog
from afterwit_desktop.widgets.labels import Label

_CONTROLS = (
    ("To", "Mouse", "Keys"),
    ("Turn", "Drag", "Arrows"),
    ("Move", "Right-drag", "Shift+arrows"),
    ("Zoom", "Wheel", "+ and -"),
    ("Show all", "", "A"),
    ("Open an area", "Click its name", "Enter in the list"),
    ("Rename the area", "The pencil over the list", "F2"),
    ("Select several", "Ctrl-click", "Shift+arrows in the list"),
    ("Tell the story", "Double-click", "F, or Enter in the list"),
    ("Open the record", "", "O"),
    ("Zoom to the selection", "", "Z"),
    ("Find a path", "", "P, then select the other end"),
    ("Review proposed rules", "", "G"),
    ("Replay the growth", "The slider", "R"),
    ("Save a picture", "", "S"),
    ("Step back", "", "Esc"),
)


def show_controls(parent: QWidget) -> None:
    grid = QGridLayout()
    grid.setSpacing(8)
    for line, cells in enumerate(_CONTROLS):
        for place, text in enumerate(cells):
            label = Label(text, "section" if not line else "muted" if place else "body")
            grid.addWidget(label, line, place)
    dialog = Dialog(parent, "Steering the graph", width=560)
    dialog.body.addLayout(grid)
    dialog.cancel_button.setText("Close")
    dialog.open()
