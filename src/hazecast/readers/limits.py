"""How much input is accepted. Each limit is checked before the memory is asked for."""

from dataclasses import dataclass

from hazecast.core.errors import InputError


@dataclass(frozen=True)
class Limit:
    most: int
    what: str
    remedy: str

    def check(self, amount: int, where: str) -> None:
        if amount > self.most:
            raise InputError(f"{where}: over the limit of {self.most:,} {self.what}. {self.remedy}")


FILE_BYTES = Limit(2**30, "bytes in one file, unpacked", "Split it into smaller files.")
TOTAL_BYTES = Limit(8 * 2**30, "bytes in all files, unpacked", "Read fewer files at a time.")
FILES = Limit(200_000, "files", "Read fewer files at a time.")
NESTING = Limit(3, "archives inside one another", "Unpack it first.")
TABLE_CELLS = Limit(300_000_000, "cells in one table", "Split it into smaller files.")
SHEET_CELLS = Limit(30_000_000, "cells on one sheet", "Delete cells far from the table, or save it as CSV.")
COLUMNS = Limit(20_100, "columns", "Split it into smaller files.")
STATIONS = Limit(
    20_000, "stations", "Read one region at a time, or name the station column with --column NAME=station."
)
YEARS = Limit(80, "years from the first reading to the last", "Correct the dates, or read a shorter period.")
VALUES = Limit(250_000_000, "values (stations × variables × periods)", "Read fewer stations or a shorter period.")
