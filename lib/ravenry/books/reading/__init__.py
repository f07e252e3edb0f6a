"""Reading books, their metadata and model outputs."""
