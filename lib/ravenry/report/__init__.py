"""The page shell and the charts that every report shares."""
