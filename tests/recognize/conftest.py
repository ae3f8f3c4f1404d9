import numpy as np
import pandas as pd
import pytest

from veche.recognize import ensemble


@pytest.fixture(scope="session")
def loans():
    """A mixed table with gaps. `verdict` follows from `income` and `home`."""
    rng, n = np.random.default_rng(0), 240
    income, home = rng.uniform(10, 90, n).round(1), rng.choice(["own", "rent", "family"], n)
    return pd.DataFrame(
        {
            "name": [f"person-{i}" for i in rng.permutation(n)],
            "note": [f"spoke about matter {i} at length" for i in range(n)],
            "income": income,
            "home": home,
            "age": np.where(rng.random(n) < 0.2, np.nan, rng.uniform(20, 70, n)),
            "pet": rng.choice(["cat", "dog", None], n),
            "since": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=n), "D"),
            "verdict": np.select([income > 60, home == "own"], ["grant", "review"], "refuse"),
        }
    )


@pytest.fixture(scope="session")
def committee(loans):
    return ensemble(loans, "verdict")
