"""The shapes of one frame. The renderer's process imports this, so it imports little itself."""

from dataclasses import dataclass, replace

import numpy as np

from afterwit_desktop.graph.arrays import Floats, Mask, Rows
from afterwit_desktop.graph.camera import Camera


@dataclass(frozen=True, eq=False)
class Picture:
    """What a renderer draws, in world coordinates, with what labels and picking need."""

    camera: Camera
    background: Floats
    rows: Rows
    points: Floats
    colours: Floats
    in_front: Mask
    """Lit or large, and drawn over the rest."""
    pixels: Floats
    scales: Floats
    """Pixels to the unit at each point."""
    radii: Floats
    """In pixels."""
    lines: Floats
    """Pairs of points."""
    line_colours: Floats
    grounds: Floats
    """A polygon for each area: its middle, and then its rim."""
    ground_colour: Floats
    rim_colour: Floats

    def turned(self, camera: Camera) -> "Picture":
        """The same shapes from a nearby direction, which costs far less than choosing them anew."""
        pixels, scales = camera.project(self.points)
        radii = self.radii * scales / self.scales
        return replace(self, camera=camera, pixels=pixels, scales=scales, radii=radii)

    def row_at(self, x: float, y: float) -> int | None:
        """The node under a pixel. Small nodes can be hit from a little way off."""
        if not len(self.rows):
            return None
        misses = np.hypot(*(self.pixels - (x, y)).T) - self.radii
        best = int(np.argmin(misses))
        return int(self.rows[best]) if misses[best] < 4 else None
