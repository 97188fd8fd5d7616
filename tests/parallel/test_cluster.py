import itertools
import socket
import sys
import types
from contextlib import closing

import pytest
from loopback import (
    Traced,
    count_threads,
    leave_mark,
    loopback_cluster,
    refuse_three,
    resampled_mean,
    wait_until,
)

from genejury.errors import InputError
from genejury.parallel import cluster as module
from genejury.parallel.cluster import connect, map_cluster

pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with loopback_cluster(tmp_path_factory.mktemp("cluster"), workers=2) as cluster:
        yield cluster


@pytest.fixture
def shared(tmp_path):
    return Traced(tmp_path / "trace")


def keys_held(cluster):
    return [key for keys in cluster.client.has_what().values() for key in keys]


def test_local_work_is_ordered_and_lazy():
    results = map_cluster(lambda base, item: base + item, 10, itertools.count())
    assert list(itertools.islice(results, 3)) == [10, 11, 12]


@pytest.mark.parametrize("by", ["address", "client"])
def test_results_equal_the_local_ones(running, shared, by):
    remote = list(map_cluster(resampled_mean, shared, range(20), getattr(running, by)))
    assert remote == list(map_cluster(resampled_mean, shared, range(20)))
    assert running.client.status == "running"


def test_each_worker_gets_the_matrix_once_in_a_job_and_then_drops_it(running, shared):
    with connect(running.address) as connection:
        for _ in range(3):
            assert len(list(map_cluster(resampled_mean, shared, range(8), connection))) == 8
    assert len(shared.holders()) == len(set(shared.holders())) == 2
    wait_until(lambda: not keys_held(running))


def test_a_worker_that_lost_the_matrix_gets_it_again(running, shared):
    with connect(running.client) as connection:
        before = list(map_cluster(resampled_mean, shared, range(6), connection))
        running.client.run(
            lambda dask_worker: dask_worker.data.update(dict.fromkeys(list(dask_worker.data)))
        )
        assert list(map_cluster(resampled_mean, shared, range(6), connection)) == before


def test_stopping_early_cancels_the_rest(running, tmp_path):
    with closing(map_cluster(leave_mark, tmp_path, itertools.count(), running.client)) as results:
        assert next(results) == 0
    wait_until(lambda: not any(running.client.processing().values()) and not keys_held(running))
    assert list(map_cluster(refuse_three, None, range(3), running.client)) == [0, 1, 2]
    assert len(list(tmp_path.iterdir())) < 2 * module._TASKS_PER_THREAD


def test_an_input_error_comes_through_in_its_turn(running):
    results = map_cluster(refuse_three, None, range(9), running.address)
    assert list(itertools.islice(results, 3)) == [0, 1, 2]
    with pytest.raises(InputError, match=r"^Three is too many\.$"):
        next(results)


def test_a_task_takes_one_thread(running):
    assert list(map_cluster(count_threads, None, range(2), running.client)) == [1, 1]


def test_a_module_that_workers_lack_is_named(running, monkeypatch):
    ours = types.ModuleType("my_rankers")
    ours.Ranker = type("Ranker", (), {"__module__": "my_rankers"})
    monkeypatch.setitem(sys.modules, "my_rankers", ours)
    with pytest.raises(InputError, match="lacks the module 'my_rankers'"):
        list(map_cluster(refuse_three, ours.Ranker(), range(2), running.client))


def test_results_survive_the_death_of_every_first_worker(shared, tmp_path):
    with loopback_cluster(tmp_path, workers=2) as cluster:
        first, second = cluster.processes[1:]
        results = map_cluster(resampled_mean, shared, range(40), cluster.address)
        remote = list(itertools.islice(results, 6))
        cluster.kill(first.pid)
        remote += itertools.islice(results, 14)
        cluster.kill(second.pid)
        late = cluster.start_worker(threads=2)
        remote += results
        assert remote == list(map_cluster(resampled_mean, shared, range(40)))
        assert sorted(shared.holders()) == sorted([first.pid, second.pid, late.pid])

        results = map_cluster(resampled_mean, shared, range(400), cluster.address)
        next(results)
        cluster.client.close()
        cluster.kill(cluster.scheduler.pid)
        with pytest.raises(InputError, match="connection to the Dask scheduler is closed"):
            list(results)


def test_no_workers_and_another_version_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "_FIRST_WORKER_SECONDS", 0.2)
    old = tmp_path / "old"
    (old / "genejury-0.0.1.dist-info").mkdir(parents=True)
    (old / "genejury-0.0.1.dist-info/METADATA").write_text("Name: genejury\nVersion: 0.0.1\n")
    (old / "genejury.py").write_text("__version__ = '0.0.1'\n")
    with loopback_cluster(tmp_path, workers=0) as cluster:
        with pytest.raises(InputError, match="has no workers"), connect(cluster.address):
            pass
        cluster.start_worker(first_on_path=old)
        wait_until(cluster.client.nthreads)
        with pytest.raises(InputError, match=r"has genejury 0\.0\.1"), connect(cluster.address):
            pass


def test_an_unreachable_scheduler_is_refused(monkeypatch):
    monkeypatch.setattr(module, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(InputError, match="No Dask scheduler answers"), connect(address):
            pass


@pytest.mark.parametrize("cluster", ["", 8786, "127.0.0.1:port", "web://127.0.0.1:1"])
def test_what_is_no_address_is_refused(cluster):
    with pytest.raises(InputError, match="tcp://node1:8786"), connect(cluster):
        pass


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"genejury\[dask\]"), connect("tcp://127.0.0.1:1"):
        pass
