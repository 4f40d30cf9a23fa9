"""The coding agents that we serve. Each has a folder, and `host.py` says what it must do."""
