"""Making a suite of minimal pairs from templates and word classes."""
