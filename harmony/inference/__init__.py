"""From pictures to edits, masks and fills, by running networks."""
