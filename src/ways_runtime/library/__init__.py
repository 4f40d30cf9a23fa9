"""Way files and their sidecars, read into typed ways."""
