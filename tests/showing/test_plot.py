import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scipy.cluster import hierarchy as peer
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.metrics import r2_score, silhouette_samples

import veche
from veche import plot

pytestmark = pytest.mark.any_cpu

LABELS = np.arange(90) % 3
X = np.random.default_rng(0).normal(size=(90, 5)) + 8 * np.eye(5)[LABELS]


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.fixture(scope="module")
def analysis():
    return veche.analyze(X)


def branches(ax):
    """Each branch's color and its three points."""
    return [(to_hex(c.get_color()[0]), s) for c in ax.collections[:-1] for s in c.get_segments()]


def points(ax):
    return np.vstack([collection.get_offsets() for collection in ax.collections])


def texts(items):
    return [item.get_text() for item in items]


def test_colors_are_distinct_and_follow_the_cluster_number():
    colors = plot.colors(np.arange(-1, 51))
    assert len(set(colors[:51])) == 51
    assert colors[0] == "#a6a6a6"
    assert colors[51] == colors[1]
    assert plot.colors([7, 2]) == [colors[8], colors[3]]
    assert plot.colors(["b", None, "a"]) == [colors[2], colors[0], colors[1]]


@pytest.mark.parametrize("method", ["ward", "single", "centroid"])
def test_small_dendrogram_has_scipys_lines(ax, method):
    Z = peer.linkage(X[:40], method)
    expected = peer.dendrogram(Z, no_plot=True)
    assert plot.dendrogram(Z, ax=ax) is ax
    assert texts(ax.get_xticklabels()) == expected["ivl"]
    wanted = sorted(
        (x[side] / 10, y[side], y[1])
        for x, y in zip(expected["icoord"], expected["dcoord"], strict=True)
        for side in (0, 3)
    )
    np.testing.assert_allclose(sorted((*s[0], s[1, 1]) for _, s in branches(ax)), wanted)


def test_leaves_take_their_labels_colors_even_against_the_tree(ax):
    Z, labels = peer.linkage(X, "ward"), np.random.default_rng(0).integers(-1, 4, 90)
    plot.dendrogram(Z, labels, ax=ax)
    leaves = sorted((s[0, 0], color) for color, s in branches(ax) if s[0, 1] == 0)
    assert [color for _, color in leaves] == plot.colors(labels[peer.leaves_list(Z)])


def test_a_large_tree_keeps_its_top_merges_and_its_colors(ax):
    labels = np.arange(100_000) % 4
    rows = np.random.default_rng(0).normal(size=(100_000, 1)) + 20.0 * 2 ** labels[:, None]
    partition = veche.cluster.agglomerative(rows, 4)
    drawn = branches(plot.dendrogram(partition, ax=ax))
    assert len(drawn) == 2 * 149
    assert set(partition.linkage[-3:, 2]) <= {s[1, 1] for _, s in drawn}
    assert set(plot.colors(range(4))) <= {color for color, _ in drawn}
    assert len(ax.collections[-1].get_paths()) == 4


def test_a_deep_chain_needs_no_recursion(ax):
    Z = veche.hierarchy.linkage(np.arange(3001.0)[:, None] ** 2)
    heights = [s[1, 1] for _, s in branches(plot.dendrogram(Z, max_leaves=5000, ax=ax))]
    np.testing.assert_array_equal(np.unique(heights), Z[:, 2])


def test_the_map_beats_principal_axes_and_states_its_error(ax):
    plot.scatter(X, LABELS, ax=ax)
    wanted = pdist(X[np.argsort(LABELS, kind="stable")])
    error = np.linalg.norm(pdist(points(ax)) - wanted) / np.linalg.norm(wanted)
    assert error < np.linalg.norm(pdist(PCA(2).fit_transform(X)) - pdist(X)) / np.linalg.norm(
        wanted
    )
    assert f"{error:.0%}" in ax.get_title()
    assert [to_hex(c.get_facecolor()[0]) for c in ax.collections] == plot.colors([0, 1, 2])
    assert texts(ax.texts) == ["0", "1", "2"]


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_a_plane_in_space_is_mapped_exactly(ax, scale):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(500, 2)) @ rng.normal(size=(2, 6)) + 1e4
    plot.scatter(rows * scale, ax=ax)
    np.testing.assert_allclose(pdist(points(ax) / scale), pdist(rows), atol=1e-6)
    assert ax.get_title() == "Distances are kept exactly"


@pytest.mark.parametrize("rows", [X[:, :1], X[:, :2], X[:1], X[:2], np.ones((4, 3))])
def test_tiny_maps(ax, rows):
    assert np.isfinite(points(plot.scatter(rows, ax=ax))).all()
    assert len(points(ax)) == len(rows)


def test_a_sample_keeps_the_smallest_cluster(ax):
    rows, labels = np.random.default_rng(0).normal(size=(50_000, 2)), np.zeros(50_000, int)
    labels[[5, 40_000]] = 1
    plot.scatter(rows, labels, max_rows=100, ax=ax)
    assert len(points(ax)) < 110
    np.testing.assert_array_equal(ax.collections[1].get_offsets(), rows[labels == 1])


def test_silhouettes_are_scikit_learns(ax):
    plot.silhouette(np.r_[X, X[:1]], np.r_[LABELS, -1], ax=ax)
    widths = silhouette_samples(X, LABELS)
    for cluster, patch in zip(range(3), ax.patches, strict=True):
        np.testing.assert_allclose(patch.get_xy()[1:-2:2, 0], -np.sort(-widths[cluster == LABELS]))
    assert ax.lines[0].get_xdata()[0] == pytest.approx(widths.mean())


def test_consensus_counts_only_the_members_that_label_both_rows(ax):
    members = [[0, 1, 0, 1], [0, 1, 1, 1], [0, 0, -1, 1]]
    plot.consensus_matrix(members, [0, 1, 2, 3], ax=ax)
    expected = [[6, 2, 3, 0], [2, 6, 3, 4], [3, 3, 6, 3], [0, 4, 3, 6]]
    np.testing.assert_allclose(ax.images[0].get_array(), np.divide(expected, 6))


def test_consensus_uses_weights_and_memberships(ax):
    soft = [[1, 0], [0.5, 0.5], [0, 1]]
    result = veche.committee.consensus([[0, 0, 1], soft], 2, weights=[3, 1])
    shares = plot.consensus_matrix(result, [0, 1, 2], ax=ax).images[0].get_array()
    np.testing.assert_allclose(shares[[0, 0, 1], [1, 2, 2]], [3.5 / 4, 0, 0.5 / 4])


def test_an_analysis_needs_no_other_argument(analysis):
    axes = Figure().subplots(1, 4)
    assert len(points(plot.scatter(analysis, ax=axes[0]))) == 90
    assert len(plot.silhouette(analysis, ax=axes[1]).patches) == 3
    shares = plot.consensus_matrix(analysis, ax=axes[2]).images[0].get_array()
    assert shares[:30, :30].mean() > 0.8 > 0.2 > shares[:30, 30:].mean()
    scores = [(one.n_clusters, one.score) for one in sorted(analysis.alternatives)]
    np.testing.assert_array_equal(plot.sweep(analysis, ax=axes[3]).lines[0].get_xydata(), scores)


def test_sweep_puts_every_best_on_top():
    result, (left, right) = veche.validity.sweep(X, n_clusters=range(2, 6)), Figure().subplots(1, 2)
    for line in plot.sweep(result, ax=left).lines:
        assert dict(line.get_xydata())[result.best[line.get_label()]] == 1
    assert texts(left.get_legend().get_texts()) == list(result.scores)
    (line,) = plot.sweep(result, "davies_bouldin", ax=right).lines
    np.testing.assert_array_equal(line.get_ydata(), result.scores["davies_bouldin"])


def test_predictions_skip_gaps_and_state_the_error(ax):
    actual, predicted = X[:, 0], X[:, 0] + X[:, 4]
    plot.predictions(np.r_[actual, np.nan], np.r_[predicted, 1], np.r_[LABELS, 0], ax=ax)
    np.testing.assert_array_equal(points(ax), np.c_[actual, predicted])
    assert list(map(to_hex, ax.collections[0].get_facecolor())) == plot.colors(LABELS)
    rmse = np.sqrt(np.mean(X[:, 4] ** 2))
    assert ax.get_title() == f"RMSE {rmse:.4g}, R² {r2_score(actual, predicted):.3f}"


def test_users_text_is_never_mathematics():
    names, axes = np.array([r"$\oops{$", "$a^$", "$_$"])[LABELS[:12]], Figure().subplots(1, 4)
    plot.dendrogram(peer.linkage(X[:12]), names=names, ax=axes[0])
    plot.scatter(pd.DataFrame(X[:12, :2], columns=names[:2]), names, ax=axes[1])
    plot.silhouette(X[:12], names, ax=axes[2])
    plot.consensus_matrix([names], names, ax=axes[3])
    axes[0].figure.savefig(io.BytesIO(), dpi=20)  # would raise on parsing them
    assert axes[1].get_xlabel() == names[0]


def test_without_axes_a_figure_is_made():
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    figure = plot.predictions([1, 2], [1, 3]).figure
    assert pyplot.fignum_exists(figure.number)
    pyplot.close(figure)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plot.dendrogram([[0, 5, 1, 2]]), "Z"),
        (lambda: plot.dendrogram(veche.cluster.kmeans(X, 2)), "no hierarchy"),
        (lambda: plot.dendrogram([[0, 1, 1, 2]], names="abc"), "one name per leaf"),
        (lambda: plot.scatter(X, [0, 1]), "one label per row"),
        (lambda: plot.scatter([[0, 1], [np.nan, 1]]), "in row 1"),
        (lambda: plot.silhouette(X), "at least 2 clusters"),
        (lambda: plot.consensus_matrix(veche.analyze(X, 1)), "no clusters"),
        (lambda: plot.sweep(veche.analyze(X, 1)), "compared no numbers"),
        (lambda: plot.predictions([1, 2], [1]), "1-D and alike"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_dendrogram_of_an_analysis_is_refused():
    with pytest.raises(TypeError, match="pass a linkage matrix"):
        plot.dendrogram(veche.analyze(X, 2))


def test_a_map_that_is_nearly_exact_does_not_claim_to_be():
    rows = np.random.default_rng(0).normal(size=(50, 3)) * [100, 100, 1]
    ax = plot.scatter(rows, ax=Figure().subplots())
    assert ax.get_title() == "Distances are kept to within about 1%"
