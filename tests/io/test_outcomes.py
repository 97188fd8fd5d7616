"""Survival and continuous outcomes are read as written, and never end up among the genes."""

import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

import genejury as gj
from genejury.cli.app import app
from genejury.io.samples.suggestions import labels_of
from genejury.io.vocabulary import are_follow_up
from genejury.workflows.predict import _read

N = 30
NAMES = pd.Index([f"P{i:02}" for i in range(N)], name="sample")
GENES = [f"{a}{b}K{n}" for a in "ABCH" for b in "LNR" for n in range(1, 5)]
X = pd.DataFrame(np.random.default_rng(0).gamma(4, 20, (N, len(GENES))).round(2), NAMES, GENES)
TIME = np.random.default_rng(1).permutation(N) * 3.5
EVENT = np.arange(N) % 3 > 0
SURVIVAL = {"time": "months", "event": "status"}


def read(options=SURVIVAL, matrix=X, **columns):
    sheet = pd.DataFrame({"months": TIME, "status": EVENT, **columns}, NAMES)
    return gj.read(matrix, samples=sheet, **options)


def changed(values, **cells):
    return [cells.get(name, value) for name, value in zip(NAMES, values, strict=True)]


def amid(**columns):
    return pd.concat([X.iloc[:, :20], pd.DataFrame(columns, NAMES), X.iloc[:, 20:]], axis=1)


@pytest.mark.parametrize(
    "coding",
    [
        "1|0",
        "1.0|0.0",
        "TRUE|false",
        "Yes|no",
        "Dead|ALIVE",
        "deceased|living",
        "1:DECEASED|0:LIVING",
        "event|censored",
        "1:Recurred/Progressed|0:DiseaseFree",
        "1:DEAD WITH TUMOR|0:ALIVE OR DEAD TUMOR FREE",
        "relapse|no relapse",
    ],
)
def test_plain_codings_of_the_event(coding):
    happened, censored = coding.split("|")
    cohort = read(status=np.where(EVENT, happened, censored))
    assert cohort.y.dtype == np.dtype([("event", bool), ("time", float)])
    assert cohort.y.tolist() == list(zip(EVENT, TIME, strict=True))
    assert (cohort.outcome, cohort.outcome_columns) == ("survival", ("months", "status"))
    assert f"{happened.removesuffix('.0')!r} is the event: 20 events in 30" in str(cohort.notes)


@pytest.mark.parametrize(
    ("title", "happened", "censored"),
    [
        ("status", "2", "1"),
        ("status", "DOD", "NED"),
        ("status", "0:DECEASED", "1:LIVING"),
        ("status", "dead", "relapse"),
        ("Censored", "0", "1"),
        ("CNSR", "0", "1"),
        ("is_alive", "no", "yes"),
        ("relapse_free", "false", "true"),
    ],
)
def test_a_coding_that_could_be_read_two_ways_needs_the_value(title, happened, censored):
    options, column = {**SURVIVAL, "event": title}, {title: np.where(EVENT, happened, censored)}
    with pytest.raises(gj.InputError, match="event_value="):
        read(options, **column)
    assert (read(options | {"event_value": happened}, **column).y["event"] == EVENT).all()


@pytest.mark.parametrize("value", ["1,2", [1, 2]])
def test_several_values_may_be_events(value):
    assert (
        read(SURVIVAL | {"event_value": value}, status=np.arange(N) % 3).y["event"] == EVENT
    ).all()


@pytest.mark.parametrize(
    ("options", "columns", "message"),
    [
        ({}, {"months": changed(TIME, P04=">60")}, "'P04'.*'>60'"),
        ({}, {"months": changed(TIME, P04="12 months")}, "'P04'.*'12 months'"),
        ({}, {"months": changed(TIME, P04="2019-03-04")}, "'P04'.*not dates"),
        ({}, {"months": changed(TIME, P04=np.inf)}, "'P04'.*finite"),
        ({}, {"months": changed(TIME, P04=-1)}, "negative for 'P04'"),
        ({}, {"months": [f"1,{100 + i}" for i in range(N)]}, "decimal='point'"),
        ({}, {"months": np.where(EVENT, TIME, np.nan)}, "10 of the 10 censored"),
        ({}, {"months": "NA"}, "missing for every sample"),
        ({}, {"months": 5}, "is 5 for every sample"),
        ({}, {"status": 0}, "no events"),
        ({}, {"status": np.arange(N) % 3}, "more than two"),
        ({}, {"status": np.where(EVENT, "dead", "")}, "or blank"),
        ({"event_value": "daed"}, {}, "no sample has 'daed'"),
        ({"event": "Months"}, {}, "both name"),
        ({"time": "status", "event": "months"}, {}, "swapped"),
        ({"event": None}, {}, "needs both"),
        ({"label": "status"}, {}, "Give only one"),
        ({"outcome": "months"}, {}, "Give only one"),
        ({"order": "I,II"}, {}, "lists the grades"),
    ],
)
def test_bad_survival_is_refused(options, columns, message):
    with pytest.raises(gj.InputError, match=message):
        read(SURVIVAL | options, **columns)


def test_samples_without_an_outcome_are_left_out_or_kept_as_nan():
    columns = {
        "months": changed([str(t).replace(".", ",") for t in TIME], P01="[Not Available]", P02=-9),
        "status": changed(EVENT, P04="Unknown"),
    }
    known, options = ~NAMES.isin(["P01", "P02", "P04"]), SURVIVAL | {"missing": "-9"}
    cohort = read(options, **columns)
    assert cohort.y["time"].tolist() == TIME[known].tolist()
    assert cohort.X.equals(X[known])
    assert "Left out 3 samples with no value" in str(cohort.notes)
    kept = read(options | {"keep_unlabelled": True}, **columns)
    np.testing.assert_array_equal(kept.y["time"], np.where(known, TIME, np.nan))


def test_new_samples_may_have_no_events_but_not_another_coding():
    new = {"known_genes": GENES, "event_value": 2}
    assert not read(SURVIVAL | new, status=1).y["event"].any()
    with pytest.raises(gj.InputError, match="no sample has '2'"):
        read(SURVIVAL | new, status=EVENT.astype(int))
    assert set(read({"outcome": "dose", "known_genes": GENES}, dose=3).y) == {3.0}
    with pytest.raises(gj.InputError, match="same for every sample"):
        read({"outcome": "dose"}, dose=3)


def test_a_continuous_outcome():
    cohort = read({"outcome": "IC50"}, ic50=changed(TIME - 9, P00="NA"))
    pd.testing.assert_series_equal(cohort.y, pd.Series(TIME - 9, NAMES, name="ic50")[1:])
    assert (cohort.outcome, cohort.outcome_columns) == ("continuous", ("ic50",))


@pytest.mark.parametrize("keyword", ["outcome", "label"])
@pytest.mark.parametrize(
    ("cells", "order", "numbers"),
    [
        ("III i II", "I,II,III", [3, 1, 2]),
        ("IIA I IIB", ["I", "IIA+IIB"], [2, 1, 2]),
        ("2+ 0 3+", "0,1+,2+,3+", [3, 1, 4]),
        ("++ - +", "-,+,++", [3, 1, 2]),
    ],
)
def test_grades_become_numbers(keyword, cells, order, numbers):
    cohort = read({keyword: "grade", "order": order}, grade=cells.split() * 10)
    assert (cohort.outcome, cohort.y.tolist()) == ("continuous", numbers * 10)


@pytest.mark.parametrize(
    ("order", "message"), [(None, "add order="), ("I,II", "not list 'III'"), ("I,i", "once")]
)
def test_grades_need_a_whole_order(order, message):
    with pytest.raises(gj.InputError, match=message):
        read({"outcome": "grade", "order": order}, grade=["I", "II", "III"] * 10)


def test_follow_up_is_told_from_genes_by_name():
    follow_up = """OS_MONTHS DFS_STATUS rfs_time days_to_death futime fustat survival OS OS.time PFI
    t.dmfs e.rfs survtime OStime daysToLastFollowup OS_5y time_to_biochemical_recurrence"""
    genes = [
        "OS9",
        "OSM",
        "EFS",
        "DSS1",
        "FUS",
        "FUT1",
        "TIMELESS",
        "deaD",
        "rfs-1",
        "Os01g0100100",
        "event_12",
        "time_3",
        "DAD1",
    ]
    genes += ["death associated protein", "survival of motor neuron 1", "cell cycle progression 1"]
    assert are_follow_up(follow_up.split()).all()
    assert not are_follow_up(genes).any()


@pytest.mark.parametrize("options", [SURVIVAL, {"label": "status"}, {"outcome": "months"}])
@pytest.mark.parametrize("form", ["columns", "rows", "gct"])
def test_follow_up_amid_the_genes_is_left_out(options, form, write):
    other = TIME[::-1] + 0.25
    table = amid(survtime=other, **{"t.dmfs": other + 1}, months=TIME)
    if form == "gct":
        body = table.T.assign(Description="-")[["Description", *NAMES]]
        text = f"#1.2\n{len(body)}\t{N}\n" + body.to_csv(sep="\t", index_label="Name")
        table = write(text, "m.gct")
    assert list(read(options, table.T if form == "rows" else table).X) == GENES


def test_copies_of_the_outcome_are_left_out_but_not_genes_that_follow_it():
    copies = {
        "QA1": np.log1p(TIME),
        "QA2": (TIME / 12).round() + 0.5,
        "QA3": 200 - TIME,
        "QA4": np.where(EVENT, TIME * 30.4, np.nan),
        "QA5": np.where(EVENT, 1.5, 2.5),
    }
    real = {"QB1": TIME + X.iloc[:, 0] / 5, "QB2": (TIME.max() == TIME) * 7.5}
    cohort = read(matrix=amid(**copies, **real))
    assert set(cohort.X) == {*GENES, *real}
    assert "QA1" in read(SURVIVAL | {"include_columns": "QA1"}, amid(**copies)).X


def test_among_counts_a_copy_of_the_event_is_left_out_but_not_a_gene_that_separates_it():
    table = amid(QA1=EVENT * 1, QB1=EVENT * 100 + np.arange(N)).round()
    assert set(read(matrix=table).X) == {*GENES, "QB1"}


@pytest.mark.parametrize("turned", [False, True])
def test_the_outcome_may_stand_in_the_matrix_file(turned, write):
    table = amid(t=TIME, fate=EVENT.astype(int))
    cohort = gj.read(write((table.T if turned else table).to_csv()), time="t", event="fate")
    assert cohort.y.tolist() == list(zip(EVENT, TIME, strict=True))
    assert list(cohort.X) == GENES


def test_cbioportal_through_the_command(write):
    status = np.where(EVENT, "1:DECEASED", "0:LIVING")
    patients = pd.DataFrame({"PATIENT_ID": NAMES, "OS_STATUS": status, "OS_MONTHS": TIME})
    patients = patients.assign(DFS_MONTHS=TIME / 2, AGE=40 + np.arange(N))
    head = "".join("#" + "\t".join([word] * 5) + "\n" for word in ("Name", "About", "STRING", "1"))
    sheet = write(head + patients.to_csv(sep="\t", index=False), "data_clinical_patient.txt")
    matrix = write(X.set_axis(NAMES + "-01").T.to_csv(sep="\t", index_label="Hugo_Symbol"))

    def inspect(*options):
        arguments = ["inspect", str(matrix), "--samples", str(sheet), "--json", *options]
        return json.loads(CliRunner().invoke(app, arguments).stdout)

    found = inspect()
    assert found["survival_candidates"] == [{"time": "OS_MONTHS", "event": "OS_STATUS"}]
    assert "AGE" in found["continuous_candidates"]
    summary = inspect("--time", "OS_MONTHS", "--event", "OS_STATUS")["outcome_summary"]
    assert (summary["events"], summary["censored"]) == (20, 10)
    for key, censored in ("median_survival", ~EVENT), ("median_follow_up", EVENT):
        curve = stats.ecdf(stats.CensoredData.right_censored(TIME, censored)).sf
        assert summary[key] == curve.quantiles[curve.probabilities <= 0.5][0]
    skew = inspect("--outcome", "AGE")["outcome_summary"]["skew"]
    assert skew == pytest.approx(0, abs=1e-9)


def test_other_kinds_of_outcome_are_pointed_to():
    assert "give time='months' and event='status'" in str(read({"label": "status"}).notes)
    assert "time=" not in str(read({"label": "sex"}, sex=EVENT).notes)
    with pytest.raises(gj.InputError, match="give it as outcome="):
        read({"label": "months"})
    with pytest.raises(gj.InputError, match=r"time='months'.*outcome=.*'dose'"):
        labels_of(read({}, dose=TIME))


def test_predict_reads_only_the_kind_of_outcome_that_the_model_has(write):
    model = SimpleNamespace(readout=SimpleNamespace(kind="survival"))
    rows = "".join(f"{i}.5,{i % 7},{i % 2},id{i}\n" for i in range(N))
    header = "".join(f"@attribute {name} numeric\n" for name in ("g1", "months", "status"))
    ids = ",".join(f"id{i}" for i in range(N))
    path = str(write(f"@relation r\n{header}@attribute class {{{ids}}}\n@data\n{rows}", "m.arff"))
    assert _read(model, path, ["g1"], {}).y is None
    assert _read(model, path, ["g1"], SURVIVAL).y["event"].sum() == 15
    with pytest.raises(gj.InputError, match=r"predicts survival.*time=.* and .*event="):
        _read(model, path, ["g1"], {"label": "status"})


@pytest.mark.parametrize("kind", ["survival", "continuous"])
def test_the_simulated_demo_says_so(kind):
    cohort = gj.load_demo(kind)
    assert (cohort.outcome, cohort.X.shape, len(cohort.y)) == (kind, (150, 2000), 150)
    assert "simulated" in cohort.notes[0]
    assert cohort.X.equals(gj.load_demo(kind).X)
