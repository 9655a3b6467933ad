"""`python -m benchmarks [PART...]` prints the tables of some parts, or of all. Use a quiet machine."""

import sys

from . import api, clips, cutout, effects, page, restoration, shell

PARTS = {
    "shell": shell.run,
    "clips": clips.run,
    "page": page.run,
    "api": api.run,
    "cutout": cutout.run,
    "effects": effects.run,
    "restoration": restoration.run,
}

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"There is no benchmark {unknown.pop()}: choose from {', '.join(PARTS)}.")
for name in sys.argv[1:] or PARTS:
    PARTS[name]()
