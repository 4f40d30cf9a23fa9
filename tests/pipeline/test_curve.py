import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from ways_pipeline.fitting import curve as fitting
from ways_pipeline.verdicts import lane_failure
from ways_runtime.evaluation.figures import Bootstrap


@pytest.fixture
def probes():
    random = np.random.default_rng(0)
    cosines = random.uniform(0, 0.7, 400).round(2)
    return cosines, random.random(400) < 1 / (1 + np.exp(5 - 17 * cosines))


def test_the_fit_is_the_maximum_of_the_likelihood(probes):
    cosines, labels = probes
    inputs, newton = np.column_stack([cosines, np.ones(len(cosines))]), np.zeros(2)
    for _ in range(30):
        p = 1 / (1 + np.exp(-inputs @ newton))
        newton += np.linalg.solve(inputs.T * (p * (1 - p)) @ inputs, inputs.T @ (labels - p))
    curve = fitting.fit_curve(np.append(cosines, np.nan), np.append(labels, True))
    assert [curve.a, curve.b] == pytest.approx(newton, abs=1e-3)
    assert curve.n == len(labels)


def test_separable_probes_give_a_finite_slope():
    cosines, labels = np.array([0.1, 0.2, 0.5, 0.6]), np.array([False, False, True, True])
    assert fitting.is_separable(cosines, labels)
    assert 0 < fitting.fit_curve(cosines, labels).a < 20


@pytest.mark.parametrize("labels", [[], [True], [True, True], [False, False]])
def test_too_few_probes_or_one_class_cannot_be_fitted(labels):
    with pytest.raises(fitting.UnfittableError):
        fitting.fit_curve(np.arange(len(labels)) / 10, np.array(labels, bool))


def test_cross_validation_never_scores_a_way_with_a_fit_that_saw_it(probes):
    cosines, labels = probes
    ways = np.arange(len(labels)) % 5
    before, after = (
        fitting.cross_validated(cosines, flipped, ways.tolist(), folds=5)
        for flipped in (labels, labels ^ (ways == 0))
    )
    assert (before == after).tolist() == (ways == 0).tolist()


def test_resampled_aucs_equal_scikit_learns(probes):
    cosines, labels = probes
    weights = Bootstrap(resamples=5).weights(len(labels))
    expected = [roc_auc_score(labels, cosines, sample_weight=row) for row in weights]
    assert fitting.resampled_aucs(cosines, labels, weights) == pytest.approx(expected)


def test_calibration_error_weighs_each_bin_by_its_probes():
    bins = fitting.reliability(np.array([0.2, 0.2, 0.2, 1.0]), np.array([0, 0, 0, 1], bool), 10)
    assert fitting.calibration_error(bins) == 0.15


@pytest.mark.parametrize(
    ("auc", "rejected", "fails"), [(0.70, None, False), (0.6999, None, True), (0.9, "why", True)]
)
def test_the_auc_floor(auc, rejected, fails):
    assert bool(lane_failure({"curve": {"auc": auc}, "rejected": rejected}, 0.70)) == fails
