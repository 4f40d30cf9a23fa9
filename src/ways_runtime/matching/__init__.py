"""The fire rule, as pure functions: evidence and settings in, decisions out."""
