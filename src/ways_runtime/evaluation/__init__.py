"""Measuring a library on labelled turns and saved conversations, and teaching it."""
