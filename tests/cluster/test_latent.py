import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp, xlogy
from scipy.stats import multivariate_normal

from support import blobs
from veche.cluster import _latent
from veche.cluster._latent import MixedRows, latent_classes


def mixed_rows(n):
    rng = np.random.default_rng(0)
    numbers, groups = blobs(n, 3, spread=2)
    codes = np.where(rng.random((n, 2)) < 0.6, groups[:, None], rng.integers(-1, 3, (n, 2)))
    return MixedRows(numbers, np.full(3, 0.01), codes.astype(np.int32), np.array([3, 4])), groups


def naive_step(rows, posteriors, tied, priors):
    """One step of EM. Returns the log of prior times density."""
    X, (n, d) = rows.numbers, rows.numbers.shape
    sizes = posteriors.sum(axis=0)
    scatters = [np.cov(X.T, aweights=p, ddof=0) * p.sum() for p in posteriors.T]
    pooled = sum(scatters) / n
    scores = np.log(np.tile(sizes / n, (n, 1)) if priors is None else priors)
    for c, p in enumerate(posteriors.T):
        covariance = pooled if tied else (scatters[c] + d * pooled) / (sizes[c] + d)
        scores[:, c] += multivariate_normal(
            p @ X / sizes[c], covariance + np.diag(rows.floors)
        ).logpdf(X)
        for codes, size in zip(rows.codes.T, rows.n_levels, strict=True):
            known = codes >= 0
            overall = (np.bincount(codes[known], minlength=size) + 1 / size) / (known.sum() + 1)
            shares = (np.bincount(codes[known], p[known], size) + overall) / (p[known].sum() + 1)
            scores[known, c] += np.log(shares[codes[known]])
    return scores


@pytest.mark.parametrize("n", [20, 700])
@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("with_priors", [False, True])
def test_equals_naive_em(monkeypatch, n, tied, with_priors):
    monkeypatch.setattr(_latent, "_TOL", 0)
    monkeypatch.setattr(_latent, "_MAX_ITER", 2)
    rows, groups = mixed_rows(n)
    priors = np.random.default_rng(1).dirichlet(np.ones(3), n) if with_priors else None
    posteriors = np.eye(3)[groups]
    for _ in range(3 + 2):  # the trial steps come first
        scores = naive_step(rows, posteriors, tied, priors)
        posteriors = np.exp(scores - logsumexp(scores, axis=1, keepdims=True))

    fit = latent_classes(rows, 3, [groups], tied=tied, priors=priors)
    assert fit.log_likelihood == pytest.approx(logsumexp(scores, axis=1).sum(), rel=1e-10)
    assert fit.entropy == pytest.approx(-xlogy(posteriors, posteriors).sum(), abs=1e-8)
    assert_array_equal(fit.labels, scores.argmax(axis=1))
    if with_priors:
        difference = fit.classes.log_densities(rows) + np.log(priors) - scores
        assert_allclose(difference, difference[0, 0])


def test_takes_the_likeliest_start_with_the_same_bits_on_any_threads():
    rows, groups = mixed_rows(20_000)
    poor = np.arange(20_000) // 7000
    best = latent_classes(rows, 3, [groups], n_threads=1)
    assert latent_classes(rows, 3, [poor, groups], n_threads=3)[2:] == best[2:]
