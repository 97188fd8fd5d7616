import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
from oracles import made_up
from threadpoolctl import threadpool_info, threadpool_limits

import genejury as gj
from genejury.parallel.threads import map_threads, thread_limit, usable_cores
from genejury.resampling.matrix import GeneMatrix
from genejury.resampling.resamples import Resamples


def cross_validate(n_jobs=2):
    model = gj.SelectBaggingClassifier(size=5, n_estimators=3)
    return np.concatenate(gj.evaluate(model, *made_up(30, 5000), repeats=1, n_jobs=n_jobs).outputs)


def pool_sizes(api):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == api}


@pytest.mark.parametrize("n_jobs", [1, 2, 3, 5])
def test_nested_work_stays_within_the_limit(n_jobs):
    lock, busy = threading.Lock(), [0]

    def work(_):
        with lock:
            busy.append(busy[-1] + 1)
        threading.Event().wait(0.002)
        with lock:
            busy.append(busy[-1] - 1)

    with thread_limit(n_jobs), thread_limit(8):
        map_threads(lambda _: map_threads(work, range(6)), range(2))
    assert min(n_jobs, 2) <= max(busy) <= n_jobs


def test_a_users_own_code_is_bounded_too_and_the_settings_come_back():
    seen = []

    def ranker(X, y):
        seen.append(pool_sizes("blas") | pool_sizes("openmp"))
        return X[0]

    model = gj.SelectClassifier(ranker, 2, n_jobs=1)
    with threadpool_limits(2):
        before = threadpool_info()
        model.fit(*made_up())
        assert threadpool_info() == before
    with thread_limit(2):
        map_threads(lambda _: ranker([0], None), range(20))
    assert seen == [{1}] * 21


@pytest.mark.parametrize("variable", ["OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK"])
def test_the_default_respects_a_schedulers_limit(monkeypatch, variable):
    monkeypatch.setenv(variable, "1")
    with thread_limit(None):
        assert set(map_threads(lambda _: threading.get_ident(), range(50))) == {
            threading.get_ident()
        }


def test_a_failure_on_any_thread_reaches_the_caller_and_leaves_no_thread():
    before = threading.active_count()
    with thread_limit(3), pytest.raises(ZeroDivisionError):
        map_threads(lambda n: 1 / (n - 20), range(40))
    assert threading.active_count() == before


def test_callers_on_threads_of_their_own_get_the_serial_result():
    expected, before = cross_validate(1), pool_sizes("blas")
    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(cross_validate, [1, 2, 3]):
            np.testing.assert_array_equal(result, expected)
    assert pool_sizes("blas") == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_process_forked_in_the_midst_of_work_gets_the_same_result():
    expected = cross_validate()
    with thread_limit(2), multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(cross_validate).get(60), expected)


def test_joblib_workers_share_the_cores_and_get_the_same_result(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    X, y = made_up(30, 5000)
    jobs = [joblib.delayed(usable_cores)(), joblib.delayed(gj.score_genes)(X, y, "roc")]
    with joblib.parallel_config("loky", idle_worker_timeout=1):
        cores, scores = joblib.Parallel(2, max_nbytes=1)(jobs)  # a read-only memory map
    assert cores <= max(joblib.cpu_count() // 2, 1)
    np.testing.assert_array_equal(scores, gj.score_genes(X, y, "roc"))


@pytest.mark.parametrize("n_genes", [10, 12_600, 850_000])
def test_chunks_cover_every_resample_and_hold_few_scores(n_genes):
    rows = [np.array([number % 2]) for number in range(201)]
    resamples = Resamples(GeneMatrix.of(np.zeros((2, n_genes), np.float32)), rows, np.arange(2), 2)
    chunks = list(resamples.chunks())
    np.testing.assert_array_equal([row for chunk in chunks for row in chunk.rows], rows)
    assert max(map(len, chunks)) * n_genes * 8 < 100e6


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_reading_stays_within_the_limit(tmp_path, monkeypatch, n_jobs):
    X = np.random.default_rng(0).normal(size=(2000, 100))
    pd.DataFrame(X).add_prefix("s").add_prefix("gene", axis=0).to_csv(path := tmp_path / "a.csv")
    threads, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda t: threads.append(t) or start(t))
    np.testing.assert_allclose(gj.read(path, n_jobs=n_jobs).X, X.T)
    assert len(threads) == n_jobs - 1
