"""The `lattice` command, and `python -m lattice`."""

import gc
import sys

from lattice.errors import INTERRUPTED


def main() -> None:
    """Loads and runs the command line, with no traceback if it is interrupted while loading."""
    # Collect garbage seldom: loading modules, importing and indexing make many objects and few cycles.
    gc.set_threshold(100_000)
    try:
        _load_msgspec()
        from lattice.cli import main as cli

        cli.main()
    # Commands report their own failures. These can also strike while the modules are loading.
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except MemoryError:
        print("error: Memory ran out.", file=sys.stderr)
        sys.exit(2)


def _load_msgspec() -> None:
    """Loads msgspec as if `typing_extensions` were not installed, which saves a twentieth of a hook's time.

    msgspec takes it if it is there, but on Python 3.11 and later needs nothing from it.
    """
    if "typing_extensions" not in sys.modules:
        sys.modules["typing_extensions"] = None  # type: ignore[assignment]
        import msgspec  # noqa: F401

        del sys.modules["typing_extensions"]


if __name__ == "__main__":
    main()
