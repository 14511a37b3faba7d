"""The vocabulary that every other package shares: types, variables, units, time and errors."""
