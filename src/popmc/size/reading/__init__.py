"""Read a file or a DataFrame as a `ListTable`."""

from popmc.size.reading.columns import ColumnNames
from popmc.size.reading.reader import TableSource, read

__all__ = ["ColumnNames", "TableSource", "read"]
