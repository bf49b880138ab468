"""The back ends, and the choice among them."""

import sys

from msgspec import Struct

from afterwit.model.errors import Refused
from afterwit.sandbox.backends.bare import Bare
from afterwit.sandbox.backends.base import Backend
from afterwit.sandbox.backends.bubblewrap import Bubblewrap
from afterwit.sandbox.backends.container import Container
from afterwit.sandbox.backends.seatbelt import Seatbelt
from afterwit.sandbox.jobs import Job

# In order of preference, each with the platform that it needs.
_BACKENDS: tuple[tuple[Backend, str], ...] = (
    (Bubblewrap(), "linux"),
    (Seatbelt(), "darwin"),
    (Container("podman"), ""),
    (Container("docker"), ""),
)


class Isolation(Struct, frozen=True):
    """The back end that a run would get here. Without one, `fix` says what to do."""

    name: str | None
    fix: str = ""


def available_isolation() -> Isolation:
    try:
        return Isolation(_first_working(prefer_images=False).name)
    except Refused as refusal:
        return Isolation(None, str(refusal))


def backend_for(job: Job) -> Backend:
    return Bare() if job.bare else _first_working(prefer_images=bool(job.image))


def _first_working(prefer_images: bool) -> Backend:
    backends = [backend for backend, platform in _BACKENDS if sys.platform.startswith(platform)]
    if prefer_images:
        backends.sort(key=lambda backend: not backend.runs_images)
    faults = []
    for backend in backends:
        fault = backend.fault()
        if fault is None:
            return backend
        faults.append(fault)
    raise Refused(
        f"No sandbox is available. {' '.join(faults)} Any one of them will do. "
        "To run once without isolation, choose that explicitly (--no-sandbox)."
    )
