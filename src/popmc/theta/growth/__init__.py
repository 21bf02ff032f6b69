"""The likelihood of θ and the growth rate g, where θ(t) = θ·exp(−g·t).

A point is a row (log θ, g). `space` gives coordinates in which the likelihood's ridge is easy to
follow, `grid` finds the points that matter, `tempering` estimates the likelihood at any points, and
`profile` reads the estimates and intervals off a grid.
"""
