"""Putting a bundle and the hooks in place, taking them away, and saying how they are."""
