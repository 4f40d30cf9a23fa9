"""One hook call, from its event to the guidance that reaches the agent. `respond.py` tells it."""
