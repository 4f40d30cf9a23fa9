"""Turning what people type into what regexes and encoders read."""
