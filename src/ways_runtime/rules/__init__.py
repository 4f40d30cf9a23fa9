"""The fire rules. Each has a module or a folder, and `scan/rule.py` says what it must do."""
