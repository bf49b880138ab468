"""The one module that talks to VTK. It runs as a child process: pictures in, pixels out.

Loading VTK and compiling shaders take about a second, and a failed OpenGL context kills its
process. Here neither can stall or crash the window.
"""

import os
import pickle
from typing import Any, BinaryIO, cast

import numpy as np
import pyvista as pv
from numpy.typing import NDArray
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkUnsignedCharArray
from vtkmodules.vtkRenderingCore import (
    vtkActor,
    vtkPointGaussianMapper,
    vtkPolyDataMapper,
    vtkRenderer,
)

from afterwit_desktop.graph.arrays import Floats, Mask
from afterwit_desktop.graph.camera import VIEW_ANGLE, Camera
from afterwit_desktop.graph.picture import Picture

# Shades a flat splat as a ball, at a fraction of the cost of a sphere's triangles.
_BALL_SHADER = """
//VTK::Color::Impl
float reach = dot(offsetVCVSOutput.xy, offsetVCVSOutput.xy);
if (reach > 1.0) discard;
float light = dot(vec3(offsetVCVSOutput.xy, sqrt(1.0 - reach)), vec3(-0.36, 0.48, 0.80));
float shine = light * light; shine *= shine; shine *= shine; shine *= shine;
ambientColor = ambientColor * (0.86 + 0.16 * light) + 0.10 * shine;
"""


class Stage:
    """An off-screen plotter with five actors: areas, their rims, lines, dots and balls."""

    def __init__(self) -> None:
        self._plotter = pv.Plotter(off_screen=True, lighting="none", window_size=[64, 64])
        self._window = cast("Any", self._plotter.render_window)
        if not self._window.SupportsOpenGL():
            raise SystemExit(1)
        self._window.SetMultiSamples(0)
        self._ground = self._plotter.renderer
        self._window.SetNumberOfLayers(3)
        for spare in [each for each in self._window.GetRenderers() if each is not self._ground]:
            self._window.RemoveRenderer(spare)
        # A layer hides those before it, however near they are.
        middle, front = self._add_layer(1), self._add_layer(2)
        self._areas = _add_actor(self._ground, vtkPolyDataMapper())
        self._rims = _add_actor(self._ground, vtkPolyDataMapper())
        self._lines = _add_actor(middle, vtkPolyDataMapper())
        self._dots = _add_actor(middle, _ball_mapper())
        self._balls = _add_actor(front, _ball_mapper())

    def rehearse(self) -> None:
        """Compiles the shaders, while the window is still reading the store."""
        for actor in (self._areas, self._rims, self._lines, self._dots, self._balls):
            mesh = _coloured(np.eye(3), np.eye(3))
            mesh.point_data["radius"] = np.ones(3)
            (mesh.SetPolys if actor is self._areas else mesh.SetLines)(_cells(mesh, 3))
            _fill(actor, mesh)
        self.draw(Camera(64, 64), 64, 64, smooth=False)

    def _add_layer(self, number: int) -> vtkRenderer:
        layer = vtkRenderer()
        layer.SetLayer(number)
        layer.SetActiveCamera(self._ground.GetActiveCamera())
        self._window.AddRenderer(layer)
        return layer

    def show(self, picture: Picture) -> None:
        _fill(self._areas, _grounds(picture))
        _fill(self._rims, _rims(picture))
        _fill(self._lines, _lines(picture))
        _fill(self._dots, _nodes(picture, ~picture.in_front))
        _fill(self._balls, _nodes(picture, picture.in_front))
        self._ground.SetBackground(*picture.background / 255)
        self._ground.SetBackgroundAlpha(1)

    def draw(self, camera: Camera, width: int, height: int, smooth: bool) -> bytes:
        """RGBA pixels. `smooth` draws at twice the size, and averages."""
        if not smooth:
            return self._render(camera, width, height).tobytes()
        fine = self._render(camera, 2 * width, 2 * height)
        rows = fine[::2].astype(np.uint16) + fine[1::2]
        return ((rows[:, ::2] + rows[:, 1::2]) >> 2).astype(np.uint8).tobytes()

    def _render(self, camera: Camera, width: int, height: int) -> NDArray[np.uint8]:
        for actor in (self._rims, self._lines):
            actor.GetProperty().SetLineWidth(max(1.0, height / camera.height))
        eye = self._ground.GetActiveCamera()
        eye.SetViewAngle(VIEW_ANGLE)
        eye.SetPosition(*camera.position())
        eye.SetFocalPoint(*camera.target)
        eye.SetViewUp(*camera.axes()[1])
        eye.SetClippingRange(camera.distance / 50, camera.distance * 60)
        if self._window.GetSize() != (width, height):
            self._window.SetSize(width, height)
        self._window.Render()
        pixels = vtkUnsignedCharArray()
        self._window.GetRGBACharPixelData(0, 0, width - 1, height - 1, 1, pixels)
        return np.asarray(vtk_to_numpy(pixels)).reshape(height, width, 4)[::-1]


def _ball_mapper() -> vtkPointGaussianMapper:
    mapper = vtkPointGaussianMapper()
    mapper.SetSplatShaderCode(_BALL_SHADER)
    mapper.SetScaleArray("radius")
    mapper.SetBoundScale(1.0)
    mapper.EmissiveOff()
    return mapper


def _add_actor(renderer: vtkRenderer, mapper: vtkPolyDataMapper) -> vtkActor:
    mapper.SetColorModeToDirectScalars()
    actor = vtkActor()
    actor.SetMapper(mapper)
    actor.ForceOpaqueOn()
    surface = actor.GetProperty()
    surface.LightingOff()
    surface.SetAmbient(1)
    surface.SetDiffuse(0)
    renderer.AddActor(actor)
    return actor


def _fill(actor: vtkActor, mesh: pv.PolyData | None) -> None:
    actor.SetVisibility(mesh is not None)
    if mesh is not None:
        actor.GetMapper().SetInputDataObject(mesh)


def _nodes(picture: Picture, wanted: Mask) -> pv.PolyData | None:
    if not wanted.any():
        return None
    mesh = _coloured(picture.points[wanted], picture.colours[wanted])
    radii = picture.radii[wanted] / np.maximum(picture.scales[wanted], 1e-6)
    mesh.point_data["radius"] = radii
    return mesh


def _lines(picture: Picture) -> pv.PolyData | None:
    if not len(picture.lines):
        return None
    mesh = _coloured(picture.lines.reshape(-1, 3), np.repeat(picture.line_colours, 2, axis=0))
    mesh.SetLines(_cells(mesh, 2))
    return mesh


def _grounds(picture: Picture) -> pv.PolyData | None:
    """Each is a fan of triangles around its middle."""
    if not len(picture.grounds):
        return None
    fans = np.concatenate([picture.grounds, picture.grounds[:, 1:2]], axis=1)
    corners = fans.shape[1]
    rim = np.arange(1, corners - 1)
    triangles: Any = np.arange(len(fans))[:, None, None] * corners + np.column_stack(
        [0 * rim, rim, rim + 1]
    )
    mesh = _coloured(fans.reshape(-1, 3), np.tile(picture.ground_colour, (fans[..., 0].size, 1)))
    mesh.SetPolys(pv.CellArray.from_regular_cells(triangles.reshape(-1, 3)))
    return mesh


def _rims(picture: Picture) -> pv.PolyData | None:
    if not len(picture.grounds):
        return None
    # Lifted by a hair, so that they stay on top.
    rims = picture.grounds[:, 1:] + (0, 0, 0.5 / picture.camera.scale)
    loops = np.concatenate([rims, rims[:, :1]], axis=1)
    mesh = _coloured(loops.reshape(-1, 3), np.tile(picture.rim_colour, (loops[..., 0].size, 1)))
    mesh.SetLines(_cells(mesh, loops.shape[1]))
    return mesh


def _cells(mesh: pv.PolyData, corners: int) -> pv.CellArray:
    """The mesh's points in their order, so many to a cell."""
    ids: Any = np.arange(mesh.n_points).reshape(-1, corners)
    return pv.CellArray.from_regular_cells(ids)


def _coloured(points: Floats, colours: Floats) -> pv.PolyData:
    mesh = pv.PolyData()
    mesh.points = points.astype(np.float32)
    channels: Any = colours.round().astype(np.uint8)
    mesh.point_data.set_scalars(channels, "colour")
    return mesh


def serve(requests: BinaryIO, frames: BinaryIO) -> None:
    """Answer requests until the window closes the pipe."""
    stage = Stage()
    stage.rehearse()
    while True:
        try:
            picture, *view = pickle.load(requests)
        except EOFError:
            return
        if picture is not None:  # else the shapes of the frame before
            stage.show(picture)
        frames.write(stage.draw(*view))
        frames.flush()


if __name__ == "__main__":
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a driver prints must not end up among the pixels.
    serve(os.fdopen(0, "rb"), pipe)
