"""The report, and what the terminal shows."""
