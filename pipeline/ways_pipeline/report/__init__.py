"""The parts of reports/."""
