"""Reading what users have: listing files, their formats and encodings, and chat records."""
