"""From files, data frames and arrays to typed columns, and from those to numbers."""

from veche.table._column import Column
from veche.table._load import load, read_table
from veche.table._schema import Coded, Schema
from veche.table._table import Table
from veche.table._write import write_csv

__all__ = ["Coded", "Column", "Schema", "Table", "load", "read_table", "write_csv"]
