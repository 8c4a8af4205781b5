"""From a rule list to the branches of a function that gives the same answers with fewer tests."""
