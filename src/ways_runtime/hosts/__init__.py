"""The coding agents that we serve. `host.py` says what each must do."""
