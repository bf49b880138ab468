"""The types of `Memory.insights`: the graph, and what the store says as a whole."""

from afterwit.insights.graph import Category, Floats, Graph, Mask, Rows
from afterwit.insights.opengl import OpenGLSupport, probe, start_module
from afterwit.insights.report import Finding, Overview, Trend

__all__ = [
    "Category",
    "Finding",
    "Floats",
    "Graph",
    "Mask",
    "OpenGLSupport",
    "Overview",
    "Rows",
    "Trend",
    "probe",
    "start_module",
]
