"""The rules and the statistics, as plain functions."""
