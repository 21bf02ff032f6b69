"""The compiled reversible-jump chain over log-linear models and their coefficients."""
