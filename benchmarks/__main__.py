"""`python -m benchmarks [api shell clips page cutout effects]` prints tables, or all. Use a quiet machine."""

import sys

from . import api, clips, cutout, effects, page, shell

PARTS = {
    "shell": shell.run,
    "clips": clips.run,
    "page": page.run,
    "api": api.run,
    "cutout": cutout.run,
    "effects": effects.run,
}

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"There is no benchmark {unknown.pop()}: choose from {', '.join(PARTS)}.")
for name in sys.argv[1:] or PARTS:
    PARTS[name]()
