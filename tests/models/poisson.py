import numpy as np
from scipy.special import gammaln, xlogy

import em_tutor as em


class PoissonMixture(em.Mixture):
    rates: np.ndarray

    def log_density(self, x):
        return xlogy(x[:, None], self.rates) - self.rates - gammaln(x[:, None] + 1)

    def m_step(self, x, gamma):
        return {"rates": x @ gamma / gamma.sum(axis=0)}

    def draw(self, components, random):
        return random.poisson(self.rates[components])


DEATHS = em.Data(range(10), frequencies=[162, 267, 271, 185, 111, 61, 27, 8, 3, 1])
