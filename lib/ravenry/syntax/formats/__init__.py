"""The files and tables that hold parses, and RAVEN's report file."""
