"""A model test: random histories of commands and of other people's changes, judged by an oracle.

recipes.py   the products that get installed
contents.py  whose bytes a file holds
world.py     a node on real disks, and the binary run against it
steps.py     what each step of a history does
generate.py  which steps a seed takes
ledger.py    where each file came from, and so whether it may be destroyed
oracle.py    what has to be true after each command
keys.py      the part of that which single keys of a recipe promise
failure.py   what the oracle raises
runner.py    playing and shrinking histories
__main__.py  the command line
"""
