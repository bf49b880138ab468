"""Where the graph is seen from. The 3D renderer, the 2D painter, labels and picking share it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from afterwit_desktop.graph.arrays import Floats

VIEW_ANGLE = 24.0
_ELEVATIONS = (8.0, 89.0)
_DISTANCES = (0.5, 1e5)


@dataclass(frozen=True)
class Camera:
    """Looks at `target` from `distance` away. Angles are in degrees, sizes in pixels."""

    width: int = 800
    height: int = 600
    target: tuple[float, float, float] = (0.0, 0.0, 0.0)
    distance: float = 10.0
    azimuth: float = 0.0
    elevation: float = 54.0
    flat: bool = False
    """A map: seen from straight above, with heights ignored."""

    @property
    def focal_length(self) -> float:
        return self.height / 2 / math.tan(math.radians(VIEW_ANGLE / 2))

    @property
    def scale(self) -> float:
        """Pixels to the unit at the target."""
        return self.focal_length / self.distance

    @property
    def is_compact(self) -> bool:
        """Too small for a legend, or for the names of what is not lit."""
        return self.height < 300

    def axes(self) -> Floats:
        """The directions right, up and forward, as rows."""
        if self.flat:
            return np.array([[1.0, 0, 0], [0, 1, 0], [0, 0, -1]])
        turn, tilt = math.radians(self.azimuth), math.radians(self.elevation)
        right = np.array([math.cos(turn), math.sin(turn), 0])
        ahead = np.array([-math.sin(turn), math.cos(turn), 0])
        sky = np.array([0, 0, 1.0])
        up = ahead * math.sin(tilt) + sky * math.cos(tilt)
        return np.array([right, up, ahead * math.cos(tilt) - sky * math.sin(tilt)])

    def position(self) -> Floats:
        return np.asarray(self.target - self.axes()[2] * self.distance)

    def project(self, points: Floats) -> tuple[Floats, Floats]:
        """Each point's pixel, and how many pixels one unit covers there (0 behind the camera)."""
        seen = self._relative(points)
        depth = seen[:, 2] + self.distance
        in_front = depth > self.distance / 50
        scale = np.where(in_front, self.focal_length / np.where(in_front, depth, 1), 0)
        return seen[:, :2] * scale[:, None] * (1, -1) + (self.width / 2, self.height / 2), scale

    def contains(self, pixels: Floats, margin: Floats | float) -> np.ndarray:
        x, y = pixels.T
        inside = (x > -margin) & (x < self.width + margin)
        return np.asarray(inside & (y > -margin) & (y < self.height + margin))

    def turn_from(self, other: "Camera") -> float:
        """By how many degrees it has orbited; infinite if anything else differs."""
        if replace(other, azimuth=self.azimuth, elevation=self.elevation) != self:
            return math.inf
        turn = (self.azimuth - other.azimuth + 180) % 360 - 180
        return math.hypot(turn, self.elevation - other.elevation)

    def orbited(self, turn: float, tilt: float) -> "Camera":
        elevation = min(max(self.elevation + tilt, _ELEVATIONS[0]), _ELEVATIONS[1])
        return replace(self, azimuth=(self.azimuth + turn) % 360, elevation=elevation)

    def panned(self, dx: float, dy: float) -> "Camera":
        """Drag the ground by so many pixels."""
        right, up, _ = self.axes()
        ahead = up * (1, 1, 0)
        step = (ahead * dy / max(ahead @ ahead, 0.1) - right * dx) * self.distance
        return self._aimed_at(self.target + step / self.focal_length)

    def zoomed(self, factor: float, towards: Floats | None = None) -> "Camera":
        """Come `factor` times closer; the point `towards` stays on its pixel."""
        distance = min(max(self.distance / factor, _DISTANCES[0]), _DISTANCES[1])
        closer = replace(self, distance=distance)
        if towards is None:
            return closer
        return closer._aimed_at(towards + (self.target - towards) * distance / self.distance)

    def refocused(self, point: Floats) -> "Camera":
        """The same view, with the target as far away as `point`."""
        depth = max(float(self._relative(point[None])[0, 2]) + self.distance, self.distance / 10)
        return replace(self, distance=depth)._aimed_at(self.position() + self.axes()[2] * depth)

    def point_at(self, x: float, y: float) -> Floats:
        """The point under a pixel, as far away as the target."""
        right, up, _ = self.axes()
        offset = right * (x - self.width / 2) - up * (y - self.height / 2)
        return np.asarray(self.target + offset * self.distance / self.focal_length)

    def fitted(self, points: Floats, margin: tuple[float, float] = (36, 36)) -> "Camera":
        """Show all of `points` from the same direction, `margin` pixels clear of the sides."""
        if not len(points):
            return self
        room = np.maximum(np.array([self.width, self.height]) / 2 - margin, 20)
        camera = self._aimed_at((points.min(axis=0) + points.max(axis=0)) / 2)
        # Perspective makes the near side larger, so centre what is seen and measure again.
        for _ in range(3):
            seen = camera._relative(points)
            needed = (np.abs(seen[:, :2]) / room).max(axis=1) * self.focal_length - seen[:, 2]
            fitted = replace(camera, distance=max(float(needed.max()), _DISTANCES[0]))
            pixels, _ = fitted.project(points)
            camera = fitted._aimed_at(fitted.point_at(*(pixels.min(0) + pixels.max(0)) / 2))
        return fitted

    def between(self, goal: "Camera", share: float) -> "Camera":
        """A point on the flight to `goal`, along which the picture grows at a steady rate."""
        distance = self.distance * (goal.distance / self.distance) ** share
        if not math.isclose(goal.distance, self.distance, rel_tol=1e-3):
            share = (distance - self.distance) / (goal.distance - self.distance)
        start = np.array(self.target)
        return replace(goal, distance=distance)._aimed_at(start + (goal.target - start) * share)

    def _relative(self, points: Floats) -> Floats:
        offsets = points - self.target
        if self.flat:
            offsets[:, 2] = 0
        # einsum, because a matrix product would wake BLAS threads that then spin between frames.
        return np.asarray(np.einsum("ij,kj->ik", offsets, self.axes()))

    def _aimed_at(self, point: Floats) -> "Camera":
        return replace(self, target=(float(point[0]), float(point[1]), float(point[2])))
