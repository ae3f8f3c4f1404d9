"""Compare the automatic local models with one global model, on held-out parts of plant records.

The records are not part of the project; $VECHE_DATA names the folder that holds ident/*.csv.
"""

import os
import sys
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from veche import VecheWarning, identify

LAGS = 2


def rmse(predicted: pd.Series, actual: pd.Series) -> str:
    """Return the error after the rows that only start a model with lags."""
    error = np.sqrt(np.mean((np.asarray(predicted) - actual.to_numpy())[LAGS:] ** 2))
    return f"{error:.3g}" if np.isfinite(error) else "diverged"


def main() -> None:
    """Print a row for each record."""
    if not os.environ.get("VECHE_DATA"):
        sys.exit("skipped: VECHE_DATA is not set")
    plant, exchanger, tanks, tanks_test = (
        pd.read_csv(Path(os.environ["VECHE_DATA"]) / "ident" / f"{name}.csv")
        for name in (
            "power_plant",
            "daisy_heat_exchanger",
            "cascaded_tanks_train",
            "cascaded_tanks_test",
        )
    )
    records = {
        "Power plant": (plant[:7654], plant[7654:], "PE", 0),
        "Heat exchanger": (exchanger[:3000], exchanger[3000:], "outlet_temp", LAGS),
        "Cascaded tanks": (tanks, tanks_test, "y", LAGS),
    }
    warnings.simplefilter("ignore", VecheWarning)
    print("| Record | Degree | Clusters | One model | Automatic | Free run: one | Automatic |")
    print("|---" * 7 + "|")
    for (name, (train, test, y, lags)), degree in product(records.items(), (1, 2)):
        fits = [identify.fit(train, y, degree=degree, n_clusters=k, lags=lags) for k in (1, "auto")]
        cells = [rmse(model.predict(test), test[y]) for model in fits]
        cells += [rmse(model.simulate(test).values[y], test[y]) if lags else "" for model in fits]
        print(f"| {name} | {degree} | {fits[1].n_clusters} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
