"""What several hosts have in common. Only the hosts use it."""
