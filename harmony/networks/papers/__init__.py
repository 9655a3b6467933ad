"""The networks of Guo et al.'s papers."""
