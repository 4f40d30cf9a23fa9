"""From ways that fired to text that reaches the agent."""
