import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import gmean
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler

from genejury import InputError, discover
from genejury.model.preparation import NORMALISATIONS
from genejury.preprocess.kind import guess_kind
from genejury.preprocess.learn import Preparer

N, TRAIN = 40, np.arange(30)
BATCH = np.arange(N) % 3
KINDS = ["counts", "intensities", "negatives", "censored", "logs"]


def study(kind, genes=1500):
    rng = np.random.default_rng(1)
    logs = rng.normal(7, 2, genes) + rng.normal(0, 0.5, (N, genes))
    bright = 2**logs * rng.uniform(0.5, 2, (N, 1))
    return {
        "counts": rng.poisson(bright / 20).astype(float),
        "intensities": bright,
        "negatives": bright + rng.normal(0, 50, bright.shape),
        "censored": np.where(bright < 50, np.nan, bright),
        "logs": np.where(rng.random(logs.shape) < 0.05, np.nan, logs),
    }[kind]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("junk", [1e30, np.nan, -1.0])
def test_rows_outside_training_do_not_matter(kind, junk):
    values = study(kind)
    spoilt = values.copy()
    spoilt[30:] = junk
    clean, other = (Preparer().learn(v, TRAIN, BATCH) for v in (values, spoilt))
    assert_array_equal(clean.apply(values, BATCH), other.apply(values, BATCH))
    assert np.isfinite(other.apply(spoilt.astype(np.float32), BATCH)).all()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("normalise", NORMALISATIONS)
def test_a_sample_alone_is_prepared_as_in_a_crowd(kind, normalise):
    values = study(kind)
    preparation = Preparer(normalise=normalise).learn(values, TRAIN, BATCH)
    alone = preparation.apply(values[35:36], BATCH[35:36])
    assert_allclose(alone[0], preparation.apply(values, BATCH)[35], rtol=0, atol=1e-12)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("normalise", ["quotient", "total", "median"])
@pytest.mark.parametrize("references", [None, 4])
def test_the_size_factor_does_not_matter(kind, normalise, references):
    values = study(kind)
    preparation = Preparer(normalise=normalise, references=references).learn(values, TRAIN)
    brighter = values + np.log2(12) if kind == "logs" else values * 12
    assert_allclose(preparation.apply(brighter), preparation.apply(values), rtol=0, atol=1e-12)


@pytest.mark.parametrize("vast", [1e30, -1e30])
def test_a_vast_value_among_tiny_ones_does_not_overflow(vast):
    values = (study("intensities", 40) * 1e-15).astype(np.float32)
    values[3, 5] = vast
    single, double = (
        Preparer("intensities").learn(v, TRAIN, BATCH).apply(v, BATCH)
        for v in (values, values.astype(float))
    )
    assert np.isfinite(single).all()
    assert_allclose(single[:, 6:], double[:, 6:], atol=1e-3)


def loaded(level=8, genes=1200, loading=0.0, raised=0.0):
    """Logs with a spread of 1; in every other sample a share of the genes is `raised` by 2."""
    rng = np.random.default_rng(0)
    logs = rng.normal(level, 2, genes) + rng.normal(size=(N, genes))
    logs[::2, : int(raised * genes)] += 2
    return logs + loading * rng.normal(size=(N, 1))


def test_logs_that_were_never_normalised_are():
    values, y = loaded(loading=0.5) + np.arange(N)[:, None] % 2, np.arange(N) % 2
    false = {
        normalise: discover(values, y, normalise=normalise, folds=2, repeats=1, permutations=0)
        .ranking["q_value"]
        .le(0.1)
        .sum()
        for normalise in ("none", "auto")
    }
    assert false["none"] > 500
    assert false["auto"] < 5


@pytest.mark.parametrize("kind", KINDS)
def test_column_order_does_not_matter(kind):
    values = study(kind)
    order = np.random.default_rng(0).permutation(values.shape[1])
    plain, shuffled = (Preparer().learn(v, TRAIN).apply(v) for v in (values, values[:, order]))
    assert_allclose(shuffled, plain[:, order], atol=1e-10)


@pytest.mark.parametrize("kind", KINDS)
def test_the_required_columns_are_enough(kind):
    values = study(kind)
    preparation = Preparer().learn(values, TRAIN, BATCH)
    columns = preparation.required([3, 700])[::-1]
    assert 100 < len(columns) <= 1002
    kept = preparation.take(columns).apply(values[:, columns], BATCH)
    assert_allclose(kept, preparation.apply(values, BATCH)[:, columns], rtol=0, atol=1e-12)


def test_columns_without_the_reference_genes_are_refused():
    with pytest.raises(ValueError, match="reference"):
        Preparer().learn(study("counts"), TRAIN).take([0, 1])


def test_unclipped_logs_are_prepared_as_by_scikit_learn():
    values = study("logs")
    filled = SimpleImputer().fit(values[TRAIN]).transform(values)
    expected = StandardScaler().fit(filled[TRAIN]).transform(filled)
    assert_allclose(
        Preparer(normalise="none", clip=None).learn(values, TRAIN).apply(values),
        expected,
        atol=1e-10,
    )


def test_bright_values_become_log2_after_median_of_ratios():
    values = study("intensities", genes=200)
    preparation = Preparer().learn(values, TRAIN)
    sizes = np.median(values / gmean(values[TRAIN]), axis=1, keepdims=True)
    bright = values / sizes > 10 * preparation.knee
    assert bright.sum() > 100
    assert_allclose(
        preparation.transformed(values)[bright], np.log2(values / sizes)[bright], atol=0.005
    )


def test_gaps_are_low_only_where_they_go_with_faintness():
    censored = study("censored")
    preparation = Preparer().learn(censored, TRAIN)
    prepared = preparation.apply(censored)[TRAIN]
    gaps = np.isnan(censored[TRAIN])
    assert_allclose(prepared[gaps], np.broadcast_to(prepared.min(axis=0), gaps.shape)[gaps])
    assert_array_equal(np.isnan(preparation.transformed(censored)), ~preparation.detected(censored))
    assert "below detection" in " ".join(preparation.describe())
    assert Preparer().learn(study("logs"), TRAIN).impute == "mean"


def test_rare_constant_and_missing_genes_become_zero():
    values = study("counts")
    values[:, :4] = 0, 7, np.nan, 0
    values[[0, 1, 35], 3] = 50
    preparation = Preparer().learn(values, TRAIN)
    assert not preparation.usable[:4].any()
    assert not preparation.apply(values)[:, :4].any()


def test_sparse_counts_are_normalised_by_their_total():
    rng = np.random.default_rng(0)
    values = rng.poisson(30, (N, 300)) * (rng.random((N, 300)) < 0.3).astype(float)
    assert Preparer().learn(values, TRAIN).normalise == "total"


@pytest.mark.parametrize("impute", ["mean", "low"])
def test_batches_are_centred_and_an_unseen_one_is_left(impute):
    values = study("logs") + 3 * (BATCH == 1)[:, None]
    preparation = Preparer(impute=impute, clip=None).learn(values, TRAIN, BATCH)
    prepared = preparation.apply(values, BATCH)[TRAIN]
    for code in range(3):
        assert_allclose(prepared[BATCH[TRAIN] == code].mean(axis=0), 0, atol=1e-9)
    for unseen in (-1, 3):
        assert_array_equal(preparation.apply(values, np.full(N, unseen)), preparation.apply(values))


def test_a_panel_is_normalised_on_its_steadiest_genes():
    values = study("intensities", genes=200)
    values[:, [5, 50, 150]] = np.median(values, axis=1, keepdims=True) * [1, 2, 3]
    assert Preparer(references=3).learn(values, TRAIN).reference.tolist() == [5, 50, 150]


@pytest.mark.parametrize("shape", [(1, 1), (2, 1), (1, 20), (3, 20)])
@pytest.mark.parametrize("normalise", NORMALISATIONS)
@pytest.mark.parametrize("kind", [None, "counts"])
def test_tiny_input_is_prepared(shape, normalise, kind):
    for values in (np.random.default_rng(0).lognormal(0, 2, shape), np.full(shape, np.nan)):
        preparer = Preparer(kind, normalise, references=3 if kind else None)
        assert np.isfinite(preparer.learn(values, np.arange(shape[0])).apply(values)).all()


@pytest.mark.parametrize(
    "option", [{"kind": "log"}, {"normalise": "tmm"}, {"impute": 0}, {"clip": 0}]
)
def test_unknown_options_are_refused(option):
    with pytest.raises(InputError):
        Preparer(**option)


@pytest.mark.parametrize("seed", range(3))
def test_logs_on_a_floor_are_normalised_in_every_fold(seed):
    rng = np.random.default_rng(seed)
    logs = rng.normal(5, 3, 3000) + rng.normal(0, 0.4, (60, 3000)) + rng.normal(0, 0.8, (60, 1))
    for fold in range(5):
        learnt = Preparer().learn(np.maximum(logs, 4), np.arange(60) % 5 != fold)
        assert learnt.normalise == "quotient"


@pytest.mark.parametrize("scale", [1e300, 1e-310])
def test_the_kind_of_vast_or_minute_values_is_guessed_without_a_warning(scale):
    assert guess_kind(np.random.default_rng(0).normal(8, 1, (30, 200)) * scale) == "logs"
