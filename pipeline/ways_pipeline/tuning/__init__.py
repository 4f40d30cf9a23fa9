"""Tuning an encoder. Only `train.py` imports torch."""
