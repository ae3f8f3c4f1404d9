from veche._typing import Floats, Integers, Progress
from veche.cluster._graph import GraphRequest
from veche.cluster._spectral import Affinities

SPECTRAL_NEIGHBORS: int

def density_peaks(
    request: GraphRequest,
    labels: Integers,
    masses: Floats,
    n_threads: int | None,
    progress: Progress,
) -> tuple[int, int]: ...
def affinities(
    request: GraphRequest,
    gamma: float,
    graph: Affinities,
    n_threads: int | None,
    progress: Progress,
) -> tuple[int, int]: ...
