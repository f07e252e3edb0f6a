"""From a config to checked steps, each of which is one of the other commands."""
