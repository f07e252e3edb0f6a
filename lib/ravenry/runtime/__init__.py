"""What every job needs: a Spark session, settings, errors, table I/O and result folders."""
