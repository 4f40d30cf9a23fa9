"""Encoders, and the vectors of the ways that they embed."""
