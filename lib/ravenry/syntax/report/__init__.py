"""The report and its drawings."""
