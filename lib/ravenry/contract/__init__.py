"""What an audit declares, and the one result type."""
