"""`python -m ravenry` is the `ravenry` command."""

from ravenry.cli import main

main()
