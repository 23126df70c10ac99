"""Models of the rules, which share no code with the package, and generators of cases."""
