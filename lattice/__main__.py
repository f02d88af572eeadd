"""The `lattice` command, and `python -m lattice`."""

import gc
import sys

from lattice.errors import INTERRUPTED


def main() -> None:
    """Loads and runs the command line, with no traceback if it is interrupted while loading."""
    # Collect garbage seldom: loading modules, importing and indexing make many objects and few cycles.
    gc.set_threshold(100_000)
    try:
        from lattice.cli import main as cli

        cli.main()
    # Commands report their own failures. These can also strike while the modules are loading.
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except MemoryError:
        print("error: Memory ran out.", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
