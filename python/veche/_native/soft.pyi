from veche._typing import Booleans, Floats, Integers, Progress, Reals
from veche.cluster._centers import Fit

def model_size(n_clusters: int, cols: int, correlated: bool) -> int: ...
def fuzzy_cmeans(
    X: Reals, m: float, fit: Fit, model: Floats, n_threads: int | None, progress: Progress
) -> int: ...
def unascertained_means(
    X: Reals,
    mass: int,
    fit: Fit,
    model: Floats,
    feature_weights: Floats,
    n_threads: int | None,
    progress: Progress,
) -> int: ...
def gaussian_mixture(
    X: Reals,
    covariance: int,
    reg_covar: Floats | None,
    init_labels: Integers | None,
    init_weights: Floats | None,
    init_covariances: Floats | None,
    fit: Fit,
    model: Floats,
    weights: Floats,
    covariances: Floats,
    collapsed: Booleans,
    redundant: Booleans,
    n_threads: int | None,
    progress: Progress,
) -> tuple[float, float]: ...
def predict(
    X: Reals,
    model: Floats,
    labels: Integers | None,
    memberships: Floats | None,
    log_densities: Floats | None,
    n_threads: int | None,
) -> None: ...
