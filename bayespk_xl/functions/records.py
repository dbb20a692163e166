"""How a patient's records were understood."""

from __future__ import annotations

from typing import Annotated, Any

from bayespk_xl.cells.as_read import HEADER, Account, TableName
from bayespk_xl.cells.case import CaseCells
from bayespk_xl.functions.declaration import worksheet_function


@worksheet_function
def PK_ROW_COUNTS(case: CaseCells) -> list[list[Any]]:
    """How many doses, levels and dated results were used, and set aside. PK_AS_READ says which and why."""
    return [["used", "set aside"], [*(case.rows or ())]]


@worksheet_function
def PK_AS_READ(
    account: Account,
    table: Annotated[TableName, '"patient", "doses" or "levels"; all three if blank'] = "",
) -> list[Any]:
    """The tables as they were understood: each row's time, value and unit, or why it was skipped.

    Problems come first. A row with a problem is set aside, so that the others still show; no other function
    gives a result until it is corrected.
    """
    return [HEADER, *(line for line in account if not table or line.table in (table, ""))]
