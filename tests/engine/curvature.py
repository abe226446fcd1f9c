"""What kind of point a run ended on, found without the engine's verdicts, on random problems.

For a larger sweep than the tests make: python -m tests.engine.curvature FIRST_SEED LAST_SEED
"""

import sys
from collections import Counter
from itertools import combinations_with_replacement

import numpy as np
from scipy.special import gammaln, xlogy
from scipy.stats import norm

import em_tutor as em
from em_tutor.engine.rules import Plain
from tests.examples import quietly

KINDS = "converged", "ridge", "saddle"
SIMPLEXES = "weights", "initial", "transitions", "word_probs"


class Poissons(em.Mixture):
    rates: np.ndarray

    def log_density(self, x):
        return xlogy(x[:, None], self.rates) - self.rates - gammaln(x + 1)[:, None]

    def m_step(self, x, gamma):
        return {"rates": x @ gamma / gamma.sum(axis=0)}


class Normals(em.Mixture):
    centres: np.ndarray
    variances: np.ndarray

    def log_density(self, x):
        z = (x[:, None] - self.centres) / np.sqrt(self.variances)
        return -(z**2 + np.log(2 * np.pi * self.variances)) / 2

    def m_step(self, x, gamma):
        centres = x @ gamma / gamma.sum(axis=0)
        squares = (gamma * (x[:, None] - centres) ** 2).sum(axis=0)
        return {"centres": centres, "variances": squares / gamma.sum(axis=0)}


def three_groups(rows):
    """So many normal quantiles about each of −5, 0 and 5."""
    return np.add.outer([-5, 0, 5], norm.ppf((np.arange(rows) + 0.5) / rows)).ravel()


def simplex(random, *shape):
    return random.dirichlet(np.full(shape[-1], 2.0), shape[:-1])


def chances(random, *shape):
    return random.uniform(0.05, 0.95, shape)


def coins(random, k, items=1):
    tosses = int(random.integers(1, 8 if items == 1 else 3))
    truth, start = (em.CoinMixture(simplex(random, k), chances(random, k, items)) for _ in "ts")
    return start, truth.sample(random.choice([12, 300]), random.integers(99), tosses)


def classes(random, k):
    return coins(random, k, int(random.integers(2, 5)))


def gaussians(random, k):
    if random.uniform() < 0.4:
        means = np.linspace(-1, 1, k) * random.uniform(1, 6)
        start = em.GaussianMixture([1 / k] * k, means, [4] * k)
        return start, three_groups(random.choice([5, 34, 200]))
    d = int(random.integers(1, 3))
    x = random.normal(size=(80, d)) + random.normal(0, 3, (k, d))[np.arange(80) % k]
    return em.GaussianMixture.guess(x, k), x


def gates(random, k):
    covariates = random.integers(random.choice([2, 9]), size=(200, random.integers(1, 3))) / 3
    if random.uniform() < 0.3:
        covariates[:, -1] = 1 - 2 * covariates[:, 0]
    shape = k - 1, 1 + covariates.shape[1]
    truth = em.Gated(random.normal(size=shape), probs=np.linspace(0.15, 0.85, k))
    data = truth.sample(200, tosses=int(random.choice([1, 6, 12])), covariates=covariates)
    return em.Gated(np.zeros(shape), probs=chances(random, k)), data


def topics(random, k):
    words = int(random.integers(2, 5))
    truth, start = (em.TopicMixture(simplex(random, k), simplex(random, k, words)) for _ in "ts")
    return start, truth.sample(random.choice([10, 200]), lengths=int(random.choice([1, 2, 5, 20])))


def markov_mixtures(random, k):
    truth, start = (
        em.MarkovMixture(simplex(random, k), simplex(random, k, 2), simplex(random, k, 2, 2))
        for _ in "ts"
    )
    return start, truth.sample(random.choice([6, 100]), lengths=int(random.choice([2, 3, 20])))


def hidden_markov(random, k):
    emission = random.choice(["probs", "word_probs", "means"])

    def model():
        own = {"probs": chances(random, k), "word_probs": simplex(random, k, 3)}
        own["means"] = np.arange(k) * 3 + random.normal(size=k)
        more = {"covariances": np.ones(k)} if emission == "means" else {}
        chain = simplex(random, k), simplex(random, k, k)
        return em.HiddenMarkov(*chain, **{emission: own[emission]}, **more)

    sequences, length = [(1, 15), (1, 60), (40, 2), (10, 8)][random.integers(4)]
    return model(), model().sample(sequences, lengths=length)


def variational(random, k):
    start, data = coins(random, k)
    heads = 10 * start.probs.ravel()
    prior_weight = random.choice([0.1, 1])
    return em.VariationalCoins(10 * start.weights, heads, 10 - heads, prior_weight), data


def own(random, k):
    if random.uniform() < 0.5:
        rates = random.uniform(0.5, 12, k)
        return Poissons(simplex(random, k), rates), random.poisson(random.choice(rates, 100))
    centres = np.linspace(-1, 1, k) * random.uniform(1, 6)
    return Normals([1 / k] * k, centres, [4] * k), three_groups(random.choice([5, 34, 200]))


FAMILIES = (
    *(coins, classes, gaussians, gates, topics),
    *(markov_mixtures, hidden_markov, variational, own),
)
SEEDS = {  # those whose runs are short
    coins: [0, 2, 3, 5, 6, 7],
    classes: [0, 2, 3, 5, 6, 7],
    gaussians: [0, 2, 4, 6, 7, 8],
    gates: [1, 4, 5, 6, 7],
    topics: [0, 1, 4, 5, 6, 8],
    markov_mixtures: [0, 2, 3, 6, 7, 8],
    hidden_markov: [1, 2, 5, 8],
    variational: [3, 4, 5],
    own: [1, 2, 3, 4, 5, 6, 7, 8],
}
QUICK_RUNS = [(family, seed) for family in FAMILIES for seed in SEEDS[family]]


def random_run(family, seed):
    """Some start as twins or on a boundary; some hold a parameter or have a penalty."""
    random = np.random.default_rng([seed, FAMILIES.index(family)])
    start, data = family(random, int(random.choice([2, 2, 3])))
    emission = {name: array.copy() for name, array in start.emission.arrays.items()}
    if (luck := random.uniform()) < 0.2:
        for array in emission.values():
            array[1] = array[0]
    elif luck < 0.4 and "probs" in emission:
        emission["probs"][0, 0] = 1
    options = {}
    if random.uniform() < 0.3:
        names = [n for n in start.arrays if n not in ("centres", "head_counts", "tail_counts")]
        options["hold"] = [str(random.choice(names))]
    if random.uniform() < 0.4 and family not in (variational, own):
        kind = em.L2 if "probs" in emission and random.uniform() < 0.3 else em.Smoothing
        options["penalty"] = kind(random.choice([0, 0.5]))
    return quietly(start.with_arrays(emission), data, **options)


def moved(trace, offset):
    """The last model, moved in coordinates that have no constraints. Also how many there are.

    A probability is a square, so that a boundary is a stationary point like any other.
    """
    arrays, used = {}, 0

    def take(where):
        nonlocal used
        change = np.zeros(where.shape)
        change[where] = 0 if offset is None else offset[used : used + where.sum()]
        used += where.sum()
        return change

    for name, old in trace.model.arrays.items():
        every = np.ones(old.shape, bool)
        if name in trace.hold:
            continue
        if name in SIMPLEXES:
            squares = np.sqrt(old) + take(np.arange(old.shape[-1]) != old.argmax(-1)[..., None])
            arrays[name] = squares**2 / (squares**2).sum(axis=-1, keepdims=True)
        elif name == "probs":
            arrays[name] = np.sin(np.arcsin(np.sqrt(old)) + take(every)) ** 2
        elif name == "covariances":
            root = np.linalg.cholesky(old) @ (np.eye(old.shape[-1]) + take(np.tril(every)))
            arrays[name] = root @ root.swapaxes(-1, -2)
        elif name.endswith("_counts"):
            arrays[name] = old * np.exp(take(every))
        elif name in ("means", "centres", "coefficients"):
            arrays[name] = old + take(every)
        else:
            arrays[name] = (np.sqrt(old) + take(every)) ** 2
    return trace.model.with_arrays(arrays), used


def height(trace, offset):
    """The objective there, for each observation."""
    problem = trace.problem
    return Plain().e_step(moved(trace, offset)[0], problem).objective / problem.rows.size


def greatest_curvature(trace, h=3e-4):
    """The largest eigenvalue of the objective's Hessian, for each observation."""
    steps = h * np.eye(moved(trace, None)[1])
    hessian, middle = np.zeros(steps.shape), height(trace, None)
    for i, j in combinations_with_replacement(range(len(steps)), 2):
        both = steps[i] + steps[j]
        hessian[i, j] = hessian[j, i] = (
            height(trace, both) + height(trace, -both) - 2 * middle
        ) / h**2
    own = hessian.diagonal() / 4
    return np.linalg.eigvalsh((hessian - own - own[:, None]) / 2)[-1]


def by_trials(trace, spread, trials):
    """The kind, from runs that start nearby at random."""
    random, kind, size = np.random.default_rng(0), "converged", moved(trace, None)[1]
    # EM would put back an entry that has no effect at all, so try each on its own as well.
    if any(abs(height(trace, step) - height(trace, None)) < 1e-9 for step in 0.2 * np.eye(size)):
        kind = "ridge"
    for _ in range(trials):
        start = moved(trace, random.normal(0, spread, size))[0]
        run = quietly(start, trace.data, hold=trace.hold, penalty=trace.penalty)
        gain = (run[-1].objective - trace[-1].objective) / trace.problem.rows.size
        if gain > 1e-8:
            return "saddle"
        ends = zip(trace.model.arrays.values(), run.model.arrays.values(), strict=True)
        apart = max((np.abs(new - old) / np.maximum(np.abs(old), 1)).max() for old, new in ends)
        if gain > -1e-9 and apart > spread / 10:
            kind = "ridge"
    return kind


def true_kind(trace):
    curvature = greatest_curvature(trace)
    if abs(curvature) > 1e-4:
        return "saddle" if curvature > 0 else "converged"
    # A few trials can miss a short ridge or a way up, so look harder before denying either.
    kind = by_trials(trace, 0.05, trials=3)
    for spread in (0.15, 0.4):
        if KINDS.index(kind) < KINDS.index(trace.verdict.kind):
            kind = max(kind, by_trials(trace, spread, trials=8), key=KINDS.index)
    return kind


if __name__ == "__main__":
    tally = Counter()
    for seed in range(int(sys.argv[1]), int(sys.argv[2])):
        for family in FAMILIES:
            trace = random_run(family, seed)
            if (kind := trace.verdict.kind) in KINDS:
                tally[kind, truth := true_kind(trace)] += 1
                if truth != kind:
                    print(family.__name__, seed, truth, greatest_curvature(trace), trace.verdict)
    print(dict(tally))
