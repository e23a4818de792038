"""`python -m catalog_gen` runs the command line."""

from catalog_gen.cli import main

main()
