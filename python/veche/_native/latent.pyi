from veche._typing import Floats, Integers
from veche.cluster._latent import Classes, MixedRows

def fit(
    rows: MixedRows,
    starts: Integers,
    priors: Floats | None,
    tied: bool,
    max_iter: int,
    tol: float,
    labels: Integers,
    classes: Classes,
    n_threads: int | None,
) -> tuple[float, float]: ...
