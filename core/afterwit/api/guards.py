"""Guards, and what holding a change against them gives."""

from typing import TYPE_CHECKING

from afterwit.api._lazy import on_first_use

if TYPE_CHECKING:
    from afterwit.guard.findings import Finding as Finding
    from afterwit.guard.findings import GuardAnswer as GuardAnswer
    from afterwit.guard.findings import GuardCounts as GuardCounts
    from afterwit.guard.findings import Tryout as Tryout
    from afterwit.installers.git_hook import install_git_hook as install_git_hook
    from afterwit.installers.git_hook import uninstall_git_hook as uninstall_git_hook
    from afterwit.model.guards import Guard as Guard
    from afterwit.model.guards import guards_as_text as guards_as_text
    from afterwit.patterns.matching import warm_up as warm_up
    from afterwit.patterns.proof import parse_guard as parse_guard
else:
    __all__, __getattr__ = on_first_use(
        {
            "afterwit.guard.findings": "Finding GuardAnswer GuardCounts Tryout",
            "afterwit.installers.git_hook": "install_git_hook uninstall_git_hook",
            "afterwit.model.guards": "Guard guards_as_text",
            "afterwit.patterns.matching": "warm_up",
            "afterwit.patterns.proof": "parse_guard",
        }
    )
