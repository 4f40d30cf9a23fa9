"""The hook: its client, the resident process, the lanes, and installing them."""
