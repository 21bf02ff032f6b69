"""One module per figure, listed in `popmc.study.reporting.catalog`.

Each has a `CAPTION` and `draw_figure(tables)`, which returns a figure, a list of pages, or None if
no run gave the values that it shows. `tables` is restricted to the cells that the catalog selects.
`layout`, `marks` and `style` hold what figures share.
"""
