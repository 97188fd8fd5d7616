"""`discover` gives on a cluster what it gives here."""

import json

import pytest
from cohorts import planted, with_outcome
from loopback import loopback_cluster, wait_until
from typer.testing import CliRunner

import genejury as gj
from genejury.cli.app import app

pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with loopback_cluster(tmp_path_factory.mktemp("cluster"), workers=2) as cluster:
        yield cluster


def tasks_run(cluster):
    return cluster.client.run(lambda dask_worker: dask_worker.state.executed_count)


def assert_same(remote, local):
    assert remote.permutation.null.tolist() == local.permutation.null.tolist()
    assert (remote.permutation_p, remote.genes) == (local.permutation_p, local.genes)


def test_the_command_runs_its_permutations_on_the_workers(running, tmp_path):
    cohort, before = planted(), sum(tasks_run(running).values())
    cohort.X.assign(label=cohort.y).to_csv(matrix := tmp_path / "matrix.csv")
    arguments = ["discover", str(matrix), "--label", "label", "--permutations", "39"]
    arguments += ["--scheduler", running.address, "-o", str(tmp_path / "out")]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    remote = json.loads((tmp_path / "out/summary.json").read_text())["permutation"]
    local = gj.discover(gj.read(matrix, label="label"), permutations=39).permutation
    assert (remote["null"], remote["p"]) == (pytest.approx(local.null.tolist()), local.p)
    assert sum(tasks_run(running).values()) > before


def test_a_test_on_noise_stops_at_the_same_shuffle(running):
    cohort = planted()
    noise = cohort.X.iloc[:, 60:]
    remote = gj.discover(noise, cohort.y, cluster=running.client)
    assert remote.permutation.stopped_early
    assert_same(remote, gj.discover(noise, cohort.y))
    wait_until(lambda: not any(running.client.has_what().values()))


@pytest.mark.parametrize("kind", ["survival", "continuous"])
def test_the_other_outcomes_run_there_too(running, kind):
    options = {"repeats": 1, "permutations": 19}
    before = sum(tasks_run(running).values())
    remote = gj.discover(with_outcome(kind), cluster=running.address, **options)
    assert sum(tasks_run(running).values()) > before
    assert_same(remote, gj.discover(with_outcome(kind), **options))


def test_a_worker_killed_midway_changes_nothing(running):
    victim, shares = running.processes[1], []

    def kill_once_results_arrive(step, share):
        if step == "Permuting the outcome":
            shares.append(share)
            if len(shares) == 2:
                running.kill(victim.pid)

    remote = gj.discover(planted(), cluster=running.address, progress=kill_once_results_arrive)
    assert victim.returncode is not None
    assert len(shares) > 3
    assert_same(remote, gj.discover(planted()))
