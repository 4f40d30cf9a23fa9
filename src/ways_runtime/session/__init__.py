"""What is remembered of a conversation: our store, and Claude Code's transcript."""
