"""The transport map's density must be that of its own draws, or every weight is wrong."""

import numpy as np
import pytest
from scipy import stats

from bayespk_xl.inference.proposal import MixtureComponent
from bayespk_xl.inference.transport_proposal import TransportProposal


def test_its_weighted_draws_give_the_mass_and_mean_of_a_bent_mixture():
    components = [
        MixtureComponent(0.7, np.array([0.0, 0.0, 1.0]), np.array([[1, 0.5, 0], [0.5, 0.5, 0], [0, 0, 0.1]])),
        MixtureComponent(
            0.3, np.array([1.5, 0.5, 0.8]), np.array([[1, -0.3, 0], [-0.3, 0.3, 0], [0, 0, 0.2]])
        ),
    ]
    points, log_proposal = TransportProposal(components, 16_384, 5).draw()
    density = sum(
        share * stats.multivariate_normal.pdf(points.T, mean, cov) for share, mean, cov in components
    )
    weights = density * np.exp(-log_proposal)
    assert weights.sum() == pytest.approx(1, abs=1e-3)
    assert points.dot(weights) == pytest.approx([0.45, 0.15, 0.94], abs=2e-3)
