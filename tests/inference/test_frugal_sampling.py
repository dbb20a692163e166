"""The sampler for costly densities, on posteriors that are normal mixtures in closed form."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from bayespk_xl.inference.importance_sampling import frugal_draws, importance_sample
from bayespk_xl.inference.map_search import multistart_search
from bayespk_xl.inference.prior import Prior
from bayespk_xl.inference.proposal import MixtureComponent
from bayespk_xl.inference.rosenblatt_proposal import RosenblattProposal

EFFECTS, NOISE = 6, 0.4


@pytest.mark.parametrize("wide_share", [0, 0.25])
@pytest.mark.parametrize("readings", [[1.5], [-2.0, 1.5]], ids=["one mode", "two modes"])
def test_few_draws_give_the_evidence_and_the_tails_of_every_mode_and_prior_component(wide_share, readings):
    """The first effect is measured, with one of some readings."""
    prior = Prior(EFFECTS, wide_share=wide_share, wide_factor=2.0)

    def log_density(points):
        fits = [norm.logpdf(reading, points[0], NOISE) for reading in readings]
        return prior.log_density(points) + np.logaddexp.reduce(fits)

    modes = multistart_search(log_density, EFFECTS)
    first = frugal_draws(log_density, lambda points: 1.05 * log_density(points), modes, prior.df, 1, False)
    sample = importance_sample(log_density, first, lambda: modes)

    masses, means, variances = np.transpose(
        [
            (share * norm.pdf(y, 0, np.hypot(sd, NOISE)), y * sd**2 / (sd**2 + NOISE**2), sd**2)
            for (share, sd), y in product([(1 - wide_share, 1), (wide_share, 2)], readings)
        ]
    )
    assert len(sample.weights) < 50_000
    assert sample.log_marginal_likelihood == pytest.approx(np.log(masses.sum()), abs=3e-3)
    assert sample.points[0].dot(sample.weights) == pytest.approx(np.average(means, weights=masses), abs=5e-3)
    unmeasured = np.square(sample.points[1:]).dot(sample.weights)
    assert unmeasured == pytest.approx(np.average(variances, weights=masses), rel=0.01)


def test_a_mixture_on_one_lattice_has_its_own_moments_and_density():
    """Across a wide gap, where a root is hardest to find."""
    means, covariance = np.array([[-9.0, 1.0], [6.0, -2.0]]), np.array([[1.0, 0.6], [0.6, 0.5]])
    components = [MixtureComponent(w, mean, covariance) for w, mean in zip((0.2, 0.8), means, strict=True)]
    points, log_density = RosenblattProposal(components, 8192, 1.0).draw()
    assert points.mean(axis=1) == pytest.approx([3.0, -1.4], abs=3e-3)
    assert np.cov(points[:, points[0] > 0]) == pytest.approx(covariance, rel=0.01)
    for mean in means:
        volume = multivariate_normal(mean, covariance).pdf(points.T).dot(np.exp(-log_density))
        assert volume == pytest.approx(1, abs=3e-3)
