"""The checks of `doctor`, and the figures of `metrics`."""

from afterwit.health.doctor import Finding, diagnose
from afterwit.health.metrics import Metrics, measure

__all__ = ["Finding", "Metrics", "diagnose", "measure"]
