"""Estimating θ from samples that msprime simulates."""
