"""A team's own Markdown, read in place. `reader.py` tells the story."""
