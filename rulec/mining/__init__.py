"""From a labelled table to a rule list."""
