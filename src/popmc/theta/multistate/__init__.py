"""Shared by the methods that sample at many values of θ: pilot run, reweighting, convergence."""
