"""The model: what a rule list is and what it means. Every other package is held to it."""
