"""The integer codes of the backward proposals, shared by the samplers and their exact moments."""

GT, SD, HUW = range(3)
"""Griffiths and Tavaré (1994); Stephens and Donnelly (2000); Hobolth, Uyenoyama and Wiuf (2008)."""

NO_PROPOSAL = -1
"""Selects the recursion of the likelihood itself instead of a proposal's second moment."""

PROPOSALS = {"gt": GT, "sd": SD, "huw": HUW}
