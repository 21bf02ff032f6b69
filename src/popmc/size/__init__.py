"""A hidden population's size from overlapping lists, averaged over log-linear models."""

from popmc.size.bic import best_by_bic
from popmc.size.estimation import estimate
from popmc.size.reading import read
from popmc.size.result import SizeResult
from popmc.size.table import ListTable

__all__ = ["ListTable", "SizeResult", "best_by_bic", "estimate", "read"]
