"""The SQLite store: what is remembered of each conversation, and reading that back."""
