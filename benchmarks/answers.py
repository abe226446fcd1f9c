"""The time to an answer: `choose_k` against the loop that a peer's user writes, on one thread.

python -m benchmarks.answers
"""

import logging
import time
import warnings

import numpy as np
from hmmlearn import hmm
from sklearn.mixture import GaussianMixture
from stepmix import StepMix
from threadpoolctl import threadpool_limits

import em_tutor as em

KS, STARTS = [1, 2, 3, 4], 20


def groups(rows, columns, k, apart=4, seed=0):
    random = np.random.default_rng(seed)
    centres = apart * np.arange(k)[:, None] * random.choice([-1, 1], (k, columns)) / columns**0.5
    return centres[random.integers(k, size=rows)] + random.normal(size=(rows, columns))


def with_a_rare_group(rows):
    return np.vstack([groups(rows, 2, 2), np.random.default_rng(1).normal([-5, 6], 0.4, (30, 2))])


def scikit_learn(x):
    return {k: GaussianMixture(k, n_init=STARTS, random_state=0).fit(x).bic(x) for k in KS}


def hmmlearn(x):
    column, lengths = x.reshape(-1, 1), [x.shape[1]] * len(x)
    return {
        k: min(
            hmm.GaussianHMM(k, random_state=seed).fit(column, lengths).bic(column, lengths)
            for seed in range(STARTS if k > 1 else 1)
        )
        for k in KS
    }


def stepmix(x):
    quiet = {"measurement": "categorical", "random_state": 0, "progress_bar": 0}
    return {k: StepMix(k, n_init=STARTS if k > 1 else 1, **quiet).fit(x).bic(x) for k in KS}


def cases():
    """A name, our model, the data, the peer, and the least ratio that is acceptable."""
    tables = {
        "Old Faithful": em.datasets.old_faithful().to_numpy(),
        "Galton's heights": em.datasets.galton_heights()[["height_cm"]].to_numpy(),
        "30 × 2, one group": groups(30, 2, 1),
        "10,000 × 2, three groups": groups(10_000, 2, 3),
        "5,000 × 2, one group": groups(5000, 2, 1),
        "3,000 × 20, three groups": groups(3000, 20, 3),
        "1,000 × 10, four groups far apart": groups(1000, 10, 4, apart=40),
        "1,000 × 50, three groups far apart": groups(1000, 50, 3, apart=12),
        "2,000 × 100, four groups far apart": groups(2000, 100, 4, apart=7),
        "30,000 × 2, two groups and 30 rows apart": with_a_rare_group(30_000),
        "100,000 × 1, three groups": groups(100_000, 1, 3),
        "100,000 × 5, two groups": groups(100_000, 5, 2),
        "100,000 × 20, four groups far apart": groups(100_000, 20, 4, apart=40),
    }
    for name, x in tables.items():
        yield name, em.GaussianMixture, x, scikit_learn, 10 if len(x) >= 100_000 else 2
    chain = em.HiddenMarkov([0.6, 0.4], [[0.9, 0.1], [0.2, 0.8]], means=[0, 3], covariances=[1, 2])
    for n, length in (1, 500), (100, 100):
        x = chain.sample(n, lengths=length).x.reshape(n, length, 1)
        yield f"`HiddenMarkov`, {n} × {length}", em.HiddenMarkov, x, hmmlearn, 2
    random = np.random.default_rng(0)
    survey = em.LatentClasses([0.5, 0.3, 0.2], list(random.dirichlet([1] * 3, (8, 3))))
    yield "`LatentClasses`, 1,000 × 8", em.LatentClasses, survey.sample(1000).x, stepmix, 2


def random_table(seed):
    """Up to 5,000 rows, 70 columns and four groups, of several shapes, near or far apart."""
    random = np.random.default_rng(seed)
    d, k = random.choice([1, 2, 3, 5, 8, 12, 16, 25, 40, 70]), random.integers(1, 5)
    n = int(np.exp(random.uniform(np.log(4 * k * (d + 4)), np.log(5000))))
    noise = [random.normal, random.laplace, random.gumbel][random.integers(3)](size=(n, d))
    shapes = np.eye(d) + random.choice([0, 1]) * random.normal(size=(k, d, d)) / d**0.5
    centres = random.normal(size=(k, d)) * random.choice([3, 5, 8, 15, 50]) / (2 * d) ** 0.5
    group = random.choice(k, n, p=random.dirichlet([4] * k))
    return centres[group] + np.einsum("nij,nj->ni", shapes[group], noise)


def on_random_tables(tables=100):
    ratios, gaps = np.zeros((2, tables))
    for seed, x in enumerate(map(random_table, range(tables))):
        best, mine = timed(lambda: em.choose_k(em.GaussianMixture, x, KS).best, 3)  # noqa: B023
        bics, theirs = timed(lambda: scikit_learn(x), 1)  # noqa: B023
        ratios[seed], gaps[seed] = theirs / mine, best.bic - min(bics.values())
    print(
        f"\n{tables} random tables: {ratios.min():.1f} times as fast at worst, "
        f"{np.median(ratios):.1f} at the median, and under 2 on {sum(ratios < 2)}. Our BIC is "
        f"more than 2 lower on {sum(gaps < -2)}, and more than 2 higher on {sum(gaps > 2)}."
    )


def timed(job, rounds):
    times = []
    for _ in range(rounds):
        began = time.process_time()
        result = job()
        times.append(time.process_time() - began)
    return result, np.median(times)


def main():
    warnings.simplefilter("ignore")
    logging.disable()
    print(
        "| Data | em-tutor | peer | times as fast | goal | K, ours / theirs | BIC, ours − theirs |"
    )
    print("|---|---|---|---|---|---|---|")
    for name, family, x, peer, goal in cases():
        best, mine = timed(lambda: em.choose_k(family, x, KS).best, 3)  # noqa: B023
        bics, theirs = timed(lambda: peer(x), 3 if x.size < 2000 and peer is scikit_learn else 1)  # noqa: B023
        k = min(bics, key=bics.get)
        print(
            f"| {name} | {mine:.2f} s | {theirs:.2f} s | {theirs / mine:.1f} | {goal} "
            f"| {best.model.k} / {k} | {best.bic - bics[k]:z.2f} |",
            flush=True,
        )
    _, seconds = timed(lambda: em.restarts(em.GaussianMixture, groups(5000, 2, 1), 3), 1)
    print(f"\n`restarts`, K = 3 on the one group: {seconds:.1f} s")
    on_random_tables()


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
