"""Which ways a text fires. `scanner.py` tells the story. Nothing here keeps any record."""
