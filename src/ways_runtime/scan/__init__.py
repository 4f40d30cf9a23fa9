"""Gathering the evidence for one text, and putting it to the rule."""
