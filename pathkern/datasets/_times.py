"""Time stamps, which put steps in order."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathkern.datasets._numbers import is_numeral, parse_cells
from pathkern.datasets._sequences import Place


def rank_times(stamps: list[str], place: Place, decimal: str = ".", hint: str = "") -> NDArray[Any]:
    """Integers in the order of the stamps, which are numbers, ISO 8601 dates or clock times."""
    import pandas as pd

    if is_numeral(stamps[0]):
        # Nanoseconds since 1970 are too fine for a float.
        exact = all(stamp.isdecimal() and len(stamp) < 20 for stamp in stamps)
        times = np.array(stamps, np.uint64) if exact else parse_cells(stamps, place, decimal)
    else:
        dates = [f"1970-01-01 {stamp}" if ":" in stamp[1:3] else stamp for stamp in stamps]
        times = pd.to_datetime(dates, format="ISO8601", utc=True, errors="coerce")
    ranks: NDArray[Any] = pd.factorize(times, sort=True)[0]
    if ranks.min() < 0:
        i = int(ranks.argmin())
        raise ValueError(
            f"{place(i)}: the time {stamps[i][:40]!r} is neither a number nor a date written "
            f"year first, like 2024-01-31 09:30:00{hint}"
        )
    return ranks
