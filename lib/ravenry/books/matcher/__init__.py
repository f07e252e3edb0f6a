"""The matching methods, as plain functions that need no Spark."""
