"""The `afterwit` script."""

import sys


def main() -> None:
    # A hook runs on every prompt and command of an agent, so it skips loading the parser.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from afterwit.agents.hook import main as hook

        hook(sys.argv[2:])
        return
    from afterwit.cli.commands import run

    sys.exit(run(sys.argv[1:]))
