"""The search for the best ordered list of a given size, in terms of bins."""
