"""Measuring the rule and the library, and reading back what the hook did."""
