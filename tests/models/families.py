"""A random start and random data for every kind of model."""

import numpy as np

import em_tutor as em
from tests.models.poisson import PoissonMixture


def weights(random, k):
    return random.dirichlet([8] * k)


def covariances(random, k, d):
    roots = random.normal(size=(k, d, d)) / 2
    return roots @ roots.transpose(0, 2, 1) + np.eye(d)


def family(make, **sampling):
    """`make(random, k)` gives a model; each of `sampling` is a function of (random, rows)."""

    def problem(random, rows=60, from_start=False):
        k = int(random.integers(2, 4))
        start, truth = make(random, k), make(random, k)
        options = {name: draw(random, rows) for name, draw in sampling.items()}
        return start, (start if from_start else truth).sample(rows, seed=1, **options)

    return problem


def tosses(random, rows):
    return random.integers(1, 12, rows)


FAMILIES = {
    "three coins": family(lambda r, k: em.ThreeCoins(*r.uniform(0.1, 0.9, 3)), tosses=tosses),
    "coins": family(
        lambda r, k: em.CoinMixture(weights(r, k), r.uniform(0.1, 0.9, k)), tosses=tosses
    ),
    "classes": family(lambda r, k: em.CoinMixture(weights(r, k), r.uniform(0.1, 0.9, (k, 5)))),
    "a model of one's own": family(lambda r, k: PoissonMixture(weights(r, k), r.uniform(1, 9, k))),
    "bells": family(
        lambda r, k: em.GaussianMixture(weights(r, k), r.normal(size=k), r.uniform(1, 3, k))
    ),
    "clouds": family(
        lambda r, k: em.GaussianMixture(
            weights(r, k), r.normal(size=(k, 3)) / 2, covariances(r, k, 3)
        )
    ),
}


def relabelled(model):
    """The same model with its components in the opposite order."""
    if isinstance(model, em.ThreeCoins):
        return em.ThreeCoins(1 - model.pi, model.q, model.p)
    return type(model)(**{name: value[::-1] for name, value in model.parameters.items()})
