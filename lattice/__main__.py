"""`python -m lattice`."""

from lattice.cli.main import main

main()
