"""The `lattice` command, and `python -m lattice`."""

import gc


def main() -> None:
    gc.set_threshold(100_000)  # Loading modules, importing and indexing make many objects and few cycles.
    from lattice.cli import main as cli

    cli.main()


if __name__ == "__main__":
    main()
