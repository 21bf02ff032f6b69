"""Monte Carlo estimates for population inference, measured against exact answers.

`popmc.theta.estimate`, `popmc.skyline.estimate`, `popmc.size.estimate` and `popmc.study.run` are
the commands as functions. Nothing is imported here, so that the command line starts at once.
"""

__version__ = "0.1.0"

FORMAT_VERSION = 1
"""The version of every stored format: configs, summaries and tables."""
