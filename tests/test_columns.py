import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from veche import cluster, committee, scaling

METHODS = [name for name in cluster.__all__ if name.islower() and name != "count_partitions"]
GROUPS = np.arange(40) % 2
FRAME = pd.DataFrame(
    np.random.default_rng(0).normal(size=(40, 2)) + 20 * np.eye(2)[GROUPS], columns=["a", "b"]
)
SHUFFLED = FRAME[["b", "a"]].assign(note="not fitted")

pytestmark = pytest.mark.any_cpu


@pytest.mark.parametrize("name", METHODS)
def test_a_new_frame_is_matched_by_name(name):
    partition = getattr(cluster, name)(FRAME, 2)
    assert_array_equal(partition.predict(SHUFFLED), partition.labels)
    assert_array_equal(partition.predict(FRAME.to_numpy()), partition.labels)
    with pytest.raises(ValueError, match="lacks the column 'b'"):
        partition.predict(FRAME.rename(columns={"b": "c"}))


def test_other_answers_for_new_rows_are_matched_too():
    mixture, scaler = cluster.gaussian_mixture(FRAME, 2), scaling.fit(FRAME * [1, 5])
    member = committee.feature_members(FRAME, 2)[0]
    for call in mixture.predict_memberships, mixture.log_density, scaler.transform, member.predict:
        assert_array_equal(call(SHUFFLED), call(FRAME))
