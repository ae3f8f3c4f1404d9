import numpy as np
import pandas as pd
import pytest

import veche


@pytest.fixture(scope="session")
def customers():
    """Three groups in mixed columns with gaps, beside columns that must not count."""
    rng, n = np.random.default_rng(0), 300
    group = np.arange(n) % 3
    frame = pd.DataFrame(
        {
            "customer_id": [f"C{i:05}" for i in range(n)],
            "age": rng.normal(np.array([25, 45, 70])[group], 3).round(),
            "spend": rng.lognormal(np.array([3, 6, 4.5])[group], 0.3).round(2),
            "visits": rng.normal(np.array([20, 5, 12])[group], 2).round(1),
            "channel": np.where(
                rng.random(n) < 0.85, np.array(["app", "web", "shop"])[group], "phone"
            ),
            "coin": rng.choice(["heads", "tails"], n),
            "comment": [f"secret remark number {i} about this one" for i in range(n)],
            "country": "NZ",
            "segment": np.array(["young", "busy", "retired"])[group],
        }
    )
    frame.loc[10::23, "visits"] = np.nan
    frame.loc[12::31, "channel"] = None
    return frame


@pytest.fixture(scope="session")
def analysis(customers):
    return veche.analyze(customers, truth="segment")
