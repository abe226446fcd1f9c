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


def households(*covariates):
    table = em.datasets.coupon_households()
    heads, tosses = table["campaigns_redeemed"], table["campaigns_received"]
    return em.Data(heads, tosses, covariates=table[list(covariates)])


def alerts():
    return em.datasets.airport_delay_alerts().groupby(["airport", "date"])["alert"].apply(list)


def speeches():
    return em.bag_of_words(em.datasets.roosevelt_speeches()["text"], vocabulary=300)


def digits():
    return em.datasets.digits_binary().drop(columns="digit")


STICKY = [0.6, 0.4], [[0.9, 0.1], [0.2, 0.8]]


def resampled(truth, n, options=(), **sampling):
    return quietly(truth, truth.sample(n, **sampling), **{"iterations": 6} | dict(options))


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
PLAIN_RUNS = list(RUNS)
RUNS |= {
    "gated coins": lambda: guessed(em.Gated, households("log_spend"), iterations=12),
    "gated bells": lambda: resampled(
        em.Gated([[0, 1, 0], [1, 0, -1]], means=[0, 4, 8], covariances=[1, 1, 2]),
        300,
        covariates=np.random.default_rng(0).normal(size=(300, 2)),
    ),
    "markov blocks": lambda: guessed(em.MarkovMixture, alerts(), iterations=12),
    "one column of symbols": lambda: em.fit(
        em.MarkovMixture([1], [STICKY[0]], [STICKY[1]]),
        [np.array([[0, 1, 1, 0, 1]]).T, np.array([[1, 0]]).T],
    ),
    "hidden alerts": lambda: guessed(em.HiddenMarkov, alerts(), iterations=12),
    "hidden symbols": lambda: resampled(
        em.HiddenMarkov(*STICKY, word_probs=[[0.7, 0.2, 0.1], [0.1, 0.2, 0.7]]), 33
    ),
    "hidden bells": lambda: resampled(
        em.HiddenMarkov(*STICKY, means=[0, 3], covariances=[1, 2]), 3, lengths=[90, 1, 200]
    ),
    "topics": lambda: guessed(em.TopicMixture, speeches(), penalty=em.Smoothing(1)),
    "seven topics": lambda: guessed(em.TopicMixture, speeches(), 7, iterations=3),
    "digits": lambda: guessed(em.CoinMixture, digits(), 4, iterations=8),
    "damped": lambda: threes(rule=em.Damped(1)),
    "l2": lambda: threes(penalty=em.L2(1)),
    "smoothed from the edge": lambda: em.fit(
        em.ThreeCoins(0.5, 1, 0.3), THREES, penalty=em.Smoothing(0.5, weights=1)
    ),
    "smoothed and damped bells": lambda: em.fit(
        gaussians([2, 6], 4), [1, 2, 3, 4, 10], rule=em.Damped(2), penalty=em.Smoothing(1)
    ),
    "online coins": lambda: saxony(rule=em.Online(), iterations=150),
    "online bells": lambda: resampled(gaussians([0, 4], 1), 900, {"rule": em.Online(5)}),
    "online topics": lambda: guessed(
        em.TopicMixture, speeches(), rule=em.Online(10), penalty=em.Smoothing(1), iterations=20
    ),
    "variational": lambda: em.fit(em.VariationalCoins([2, 2], [4, 2], [2, 4]), THREES),
}
