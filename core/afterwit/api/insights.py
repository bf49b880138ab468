"""The types of `Memory.insights`: problems, the graph, and what the store says as a whole."""

from afterwit.insights.graph import Category, Graph
from afterwit.insights.problems.problem import PROBLEM_VIEWS, Problem
from afterwit.insights.problems.triaging import Occurrence
from afterwit.insights.report import Finding, Headline, Overview, Trend

__all__ = [
    "PROBLEM_VIEWS",
    "Category",
    "Finding",
    "Graph",
    "Headline",
    "Occurrence",
    "Overview",
    "Problem",
    "Trend",
]
