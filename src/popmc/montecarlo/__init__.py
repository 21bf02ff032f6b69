"""Seeds, run options, importance weights, batch means, diagnostics and the stopping rule.

Nothing here depends on a statistical model.
"""
