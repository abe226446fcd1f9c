"""Small problems that many tests share."""

import warnings

import numpy as np

import em_tutor as em

FIVE = [1, 0, 1, 1, 0]
THREES = em.Data([0, 1, 2, 3, 3], tosses=3)
GROUPS = np.array([0.0, 1, 2, 10, 11, 12])


def five():
    return em.fit(em.ThreeCoins(0.5, 0.6, 0.3), FIVE)


def threes(**options):
    return em.fit(em.ThreeCoins(1 / 2, 2 / 3, 1 / 3), THREES, **options)


def saxony(**options):
    table = em.datasets.saxony_families()
    families = em.Data(table["boys"], tosses=12, frequencies=table["families"])
    return em.fit(em.CoinMixture([0.5, 0.5], [0.6, 0.4]), families, **options)


def gaussians(means, variances):
    """Equal weights, and one variance for all unless there is a list of them."""
    k = len(means)
    return em.GaussianMixture([1 / k] * k, means, np.broadcast_to(variances, k))


def unit_gaussians(means):
    k, d = np.shape(means)
    return em.GaussianMixture([1 / k] * k, means, [np.eye(d)] * k)


def penguins():
    return em.datasets.penguins().iloc[:, :4].dropna()


def quietly(model, data, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", em.FitWarning)
        return em.fit(model, data, **options)


def guessed(family, data, k=2, **options):
    return quietly(family.guess(data, k), data, **options)


def classes(items, rows=200, k=2):
    probs = np.random.default_rng(items).uniform(0.05, 0.95, (k, items))
    return em.CoinMixture([1 / k] * k, probs).sample(rows)


def eight_bells(rows):
    truth = gaussians(np.arange(8) * 3.0, 1)
    return em.fit(truth, truth.sample(rows), iterations=3)


# One run of every shape that the explanations and the pictures have to cope with.
RUNS = {
    "five tosses": five,
    "three tosses": threes,
    "no iterations": lambda: threes(iterations=0),
    "hard": lambda: threes(rule=em.Hard()),
    "held": lambda: threes(hold=["p"]),
    "saxony": lambda: saxony(iterations=150),
    "pinned": lambda: quietly(em.ThreeCoins(0.5, 1, 0), FIVE),
    "empty": lambda: quietly(em.ThreeCoins(1, 0.6, 0.3), THREES),
    "one coin": lambda: em.fit(em.CoinMixture([1], [0.5]), THREES),
    "never seen": lambda: quietly(em.ThreeCoins(0.5, 1, 0), em.Data([0, 1, 2], 2, [3, 0, 4])),
    "uneven tosses": lambda: guessed(
        em.CoinMixture, em.ThreeCoins(0.4, 0.8, 0.2).sample(300, tosses=np.arange(300) % 90 + 1), 3
    ),
    "underflow": lambda: em.fit(
        em.ThreeCoins(0.5, 0.6, 0.4), em.Data([100, 120, 19900, 19880], tosses=20000)
    ),
    "three items": lambda: guessed(em.CoinMixture, classes(3), iterations=5),
    "thirty items": lambda: guessed(em.CoinMixture, classes(30), iterations=5),
    "two groups": lambda: em.fit(gaussians([2, 9], 4), GROUPS),
    "far from zero": lambda: em.fit(gaussians([1e8 + 2, 1e8 + 9], 4), GROUPS + 1e8),
    "far start": lambda: em.fit(gaussians([-100, 112], 1), GROUPS),
    "collapse": lambda: quietly(gaussians([2, 6], 4), [1, 2, 3, 4, 10]),
    "faithful": lambda: guessed(em.GaussianMixture, em.datasets.old_faithful()),
    "penguins": lambda: guessed(em.GaussianMixture, penguins(), 3),
    "eight bells": lambda: eight_bells(20_000),
}
