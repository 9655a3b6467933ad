"""The networks that find a subject and its edge."""
