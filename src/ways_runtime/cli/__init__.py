"""The `ways` command: one module a subcommand."""
