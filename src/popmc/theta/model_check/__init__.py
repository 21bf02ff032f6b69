"""The checks of a default run: a test of constant size, and comparisons with simulated data."""
