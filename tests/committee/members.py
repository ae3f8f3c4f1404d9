"""Made-up committees."""

import numpy as np


def noisy(sizes, n, n_members, noise, gaps=0, changes=0, seed=0):
    """Members that make up to `changes` merges or splits and redraw labels, and the truth."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(len(sizes), n, p=np.divide(sizes, sum(sizes)))
    members = []
    for _ in range(n_members):
        labels = truth.copy()
        for _ in range(rng.integers(changes + 1)):
            a, b = rng.choice(len(sizes), 2, replace=False)
            if rng.random() < 0.5:
                labels[labels == a] = b
            else:
                labels[(labels == a) & (rng.random(n) < 0.5)] = labels.max() + 1
        labels = np.where(rng.random(n) < noise, rng.choice(np.unique(labels), n), labels)
        members.append(renamed(np.where(rng.random(n) < gaps, -1, labels), rng))
    return members, truth


def one_hot(labels):
    return (labels[:, None] == np.arange(max(labels.max() + 1, 1))).astype(float)


def softened(labels, rng):
    """Memberships that favor the labels, with rows of zeros for -1."""
    hard = one_hot(labels)
    shares = hard + rng.random(hard.shape)
    return shares / shares.sum(1, keepdims=True) * (labels >= 0)[:, None]


def renamed(member, rng):
    if member.ndim == 2:
        return member[:, rng.permutation(member.shape[1])]
    return np.append(rng.permutation(member.max() + 1), -1)[member]
