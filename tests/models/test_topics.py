import tracemalloc

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import em_tutor as em
from tests.examples import digits, speeches


def counts(data):
    return [
        {word: n for word, n in zip(data.columns, row, strict=True) if n}
        for row in data.x.toarray()
    ]


@pytest.mark.parametrize(
    "text, words",
    [
        ("The WAR, the war's end: 1942!", {"war": 2, "end": 1}),
        ("Café cafe\u0301 ÉTÉ", {"café": 2, "été": 1}),
        ("Война и мир", {"война": 1, "мир": 1}),
        ("हिन्दी भाषा", {"हिन्दी": 1, "भाषा": 1}),
        ("机器学习 ok，学", {"机器": 1, "器学": 1, "学习": 1, "ok": 1, "学": 1}),
        (["New York", "the", "New York"], {"New York": 2}),
    ],
)
def test_words_are_found_in_any_script(text, words):
    assert counts(em.bag_of_words([text])) == [words]


def test_the_vocabulary_is_capped_and_can_be_used_again():
    texts = ["aa aa bb", "aa aa cc cc", "aa"]
    assert em.bag_of_words(texts, 1).columns == ("aa",)
    by_rarity = em.bag_of_words(texts, 2, by="tfidf")
    assert counts(by_rarity) == [{"bb": 1}, {"cc": 2}, {}]
    assert counts(
        em.bag_of_words(["bb-zz"], by_rarity.columns, tokenizer=lambda t: t.split("-"))
    ) == [{"bb": 1}]


def test_the_score_is_the_multinomials():
    model, x = (
        em.TopicMixture([0.3, 0.7], [[0.5, 0.5, 0], [0.2, 0.3, 0.5]]),
        [[2, 1, 0], [0, 0, 0], [1, 0, 4]],
    )
    parts = [
        [stats.multinomial.pmf(row, sum(row), p) if sum(row) else 1 for p in model.word_probs]
        for row in x
    ]
    assert model.log_likelihood(x) == approx(np.log(parts @ model.weights).sum())


def test_smoothing_keeps_an_unseen_word_possible():
    start, seen, new = em.TopicMixture([1], [[0.5, 0.25, 0.25]]), [[3, 1, 0]], [[0, 1, 1]]
    with pytest.raises(ValueError, match=r"x\[0\] is impossible.*Smoothing"):
        em.fit(start, seen).model.responsibilities(new)
    smoothed = em.fit(start, seen, penalty=em.Smoothing(1)).model
    assert smoothed.log_likelihood(new) == approx(np.log(2 * 2 / 7 * 1 / 7))


def test_two_topics_are_the_two_presidents():
    best = em.restarts(em.TopicMixture, speeches(), penalty=em.Smoothing(1)).best
    same = (best[-1].responsibilities[:, 0] > 0.5) == (
        em.datasets.roosevelt_speeches()["year"] > 1940
    )
    assert max(same.mean(), 1 - same.mean()) > 0.96
    assert {"war", "congress"} <= {
        word for topic in best.model.telling_words(best.data) for word in topic
    }


def test_four_classes_are_the_four_digits():
    assert em.restarts(em.CoinMixture, digits(), 4).best[-1].log_likelihood == approx(
        -13316.287, abs=0.5
    )


def test_twenty_thousand_documents_are_never_made_dense():
    truth = em.TopicMixture([0.2] * 5, np.random.default_rng(0).dirichlet([0.1] * 10_000, 5))
    data = truth.sample(20_000, lengths=40)
    tracemalloc.start()
    trace = em.fit(em.TopicMixture.guess(data, 5), data, penalty=em.Smoothing(0.1))
    assert em.replay(trace).film.frame(2).png
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 10_000 * 8 / 10
    assert trace[-1].log_likelihood > truth.log_likelihood(data)


@pytest.mark.parametrize(
    "attempt, message",
    [
        (lambda: em.bag_of_words("one text"), "texts is one string"),
        (lambda: em.bag_of_words(["text", np.nan]), r"texts\[1\] is nan"),
        (lambda: em.bag_of_words(["the of"]), "No words are left"),
        (lambda: em.TopicMixture.guess([[1, 0], [0.3, 2]]), r"x\[1, 0\] is 0.3, .*not TF-IDF"),
        (lambda: em.GaussianMixture.guess(speeches()), "only TopicMixture reads"),
    ],
)
def test_refusal(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
