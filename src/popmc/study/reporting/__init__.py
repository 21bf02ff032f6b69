"""Claims, figures and the HTML report, all computed from the summary tables."""
