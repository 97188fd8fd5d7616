"""Bad input gets a one-paragraph error with status 2 from every command, and never a traceback."""

import contextlib
import io
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
import typer
from cohorts import QUICK, planted

import genejury as gj
from genejury.cli.app import app, main

COMMANDS = {
    "inspect": "inspect {}",
    "discover": "discover {} -o out --repeats 1 --permutations 0",
    "rank": "rank {} --ranker anova",
    "compare": "compare {} --rankers anova --sizes 2,500 --ensembles none --repeats 1 --no-nested",
    "reproduce": "reproduce {}",
    "predict": "predict ../model.json {}",
}
LEARNING = "discover rank compare reproduce"
# A file, the commands that must refuse it, and what they say. The others may do either.
FILES = [
    ("absent", " ".join(COMMANDS), "absent"),
    ("empty", " ".join(COMMANDS), "empty"),
    ("cut", " ".join(COMMANDS), "cut"),
    ("three", "discover compare reproduce", "has only 1 sample"),
    ("lone", "discover compare reproduce", "has only 1 sample"),
    ("missing", LEARNING, "missing|no numbers|no value"),
    ("constant", LEARNING, "constant"),
    ("vast", LEARNING, "too large"),
    ("hundred", LEARNING, "100 different values"),
]
GOOD = "../good/data.csv --label label"
OPTIONS = [
    (f"discover {GOOD} -o out --max-genes 0", "at least 1"),
    (f"discover {GOOD} -o out --folds 50", "Use 20 folds"),
    (f"discover {GOOD} -o out --sensitivity 90", "below 1"),
    (f"discover {GOOD} -o out --jobs 0", "other than 0"),
    (f"discover {GOOD} -o out --seed -1", "seed|random_state"),
    (f"discover {GOOD} -o out --normalise tmm", "Choose from"),
    (f"discover {GOOD} -o out --test-label label", "Give --test-set"),
    (f"discover {GOOD} -o ../good/data.csv --force", "is a file"),
    (f"discover {GOOD} -o out --positive '\x1b[2J\n'", r"\\x1b\[2J"),
    (f"discover {GOOD} -o out --exclude-features g1 --exclude-features=g2", "once, with commas"),
    (f"discover {GOOD} -o out --gene-sets ../a.txt --gene-sets ../b.txt", "Join the files"),
    (f"discover {GOOD} -o out --gene-sets ''", "'' is no path"),
    (f"rank {GOOD} --batch site --batch run", "--batch is given more than once"),
    (f"rank {GOOD} --resamples 1000000000", "from 0 to 100,000"),
    (f"rank {GOOD} -o ../good/data.csv --force", "also an input"),
    (f"compare {GOOD} --sizes 0", "at least 1"),
    (f"compare {GOOD} --repeats 100000000", "to 1,000"),
    (f"compare {GOOD} --folds 1", "at least 2"),
    (f"predict ../model.json {GOOD} -o ../model.json --force", "also an input"),
    (f"predict ../good/data.csv {GOOD}", "model"),
    ("aggregate ../a.txt ../b.txt -o ../a.txt --force", "also an input"),
    ("aggregate ../a.txt ../empty/data.csv", "empty"),
    ("aggregate ../a.txt ../b.txt --n-genes 1", "genes"),
    ("demo -o ../good", "other files"),
]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, cohort = tmp_path_factory.mktemp("files"), planted(genes=30)
    good = cohort.X.assign(label=cohort.y)
    tables = {
        "good": good,
        "one_gene": good[["g0", "label"]],
        "three": good[:3],
        "lone": good.assign(label=["rare", *cohort.y[1:]]),
        "missing": (cohort.X * np.nan).assign(label=cohort.y),
        "constant": (cohort.X * 0 + 1).assign(label=cohort.y),
        "huge": (cohort.X * 1e30).assign(label=cohort.y),
        "vast": (cohort.X * 1e300).assign(label=cohort.y),
        "hundred": planted(n=100, genes=30).X.assign(label=[f"c{row}" for row in range(100)]),
    }
    texts = {name: table.to_csv() for name, table in tables.items()}
    for name, text in {**texts, "empty": "", "cut": texts["good"][:-300]}.items():
        (folder / name).mkdir()
        (folder / name / "data.csv").write_text(text)
    (folder / "a.txt").write_text("g1\ng2\ng3\n")
    (folder / "b.txt").write_text("g2\ng1\ng4\n")
    gj.discover(cohort, **QUICK).model.save(folder / "model.json")
    return folder


@pytest.fixture
def run(files, tmp_path_factory, monkeypatch, capsys):
    """Gives the status, and all that was printed."""
    place = files / tmp_path_factory.mktemp("run").name
    place.mkdir()
    monkeypatch.chdir(place)
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["genejury", *shlex.split(line)])
        with pytest.raises(SystemExit) as ending:
            main()
        said = "".join(capsys.readouterr())
        assert "\x1b" not in said
        if ending.value.code:
            assert said.count("\n") == 1
            assert not any(place.iterdir())
        return ending.value.code, said

    return run


def on(command, name, options="--label label"):
    path = f"../{name}" + "/data.csv" * (command != "reproduce")
    return f"{COMMANDS[command].format(path)} {options}"


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(("name", "refusing", "words"), FILES, ids=[row[0] for row in FILES])
def test_a_bad_file_is_refused_in_one_paragraph(run, command, name, refusing, words):
    status, said = run(on(command, name))
    assert status in (0, 2)
    if command in refusing.split():
        assert status == 2
        assert re.search(words, said)


@pytest.mark.parametrize("command", ["inspect", "discover", "rank", "compare"])
@pytest.mark.parametrize("name", ["one_gene", "huge"])
def test_an_odd_file_gives_a_result(run, command, name):
    assert run(on(command, name))[0] == 0


@pytest.mark.parametrize("command", LEARNING.split())
def test_without_a_label_the_candidates_are_listed(run, command):
    status, said = run(on(command, "good", ""))
    assert (status, "Give --label one of: 'label'" in said) == (2, True)


@pytest.mark.parametrize(("line", "words"), OPTIONS)
def test_a_bad_option_is_refused(run, line, words):
    status, said = run(line)
    assert status == 2
    assert re.search(words, said)


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [(KeyboardInterrupt, 130, "Interrupted"), (MemoryError, 2, "not enough memory")],
)
def test_a_job_that_is_cut_short_leaves_nothing(run, monkeypatch, fault, status, words):
    def fail(*arguments):
        raise fault

    monkeypatch.setattr("genejury.workflows.discover.result.write_csv", fail)
    code, said = run(on("discover", "good"))
    assert (code, words in said) == (status, True)


@pytest.mark.parametrize(("command", "shown"), [("rank", "TNFβ"), ("discover", r"TNF\u03b2")])
def test_a_pipe_may_have_a_narrow_encoding(run, files, command, shown):
    (files / "greek").mkdir(exist_ok=True)
    text = (files / "good/data.csv").read_text().replace("g0", "TNFβ")
    (files / "greek/data.csv").write_text(text, encoding="utf-8")
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    with contextlib.redirect_stdout(pipe):
        assert run(on(command, "greek"))[0] == 0
    assert shown in pipe.buffer.getvalue().decode()


def test_every_option_that_reading_advises_is_on_every_command_that_reads():
    io_folder = Path(gj.__file__).parent / "io"
    sources = [p for p in io_folder.rglob("*.py") if p.parent.name not in ("lists", "output")]
    advised = {
        o for p in sources for o in re.findall(r"--[a-z]+(?:-[a-z]+)*", p.read_text("utf-8"))
    }
    for name in COMMANDS:
        command = typer.main.get_command(app).commands[name]
        assert advised <= {option for parameter in command.params for option in parameter.opts}


CELLS = "cell,donor,kind,g1,g2\n" + "".join(
    f"c{i},d{i % 3},{'BT'[i % 2]},{i % 5},{i % 7}\n" for i in range(12)
)
ADVICE = [
    ("gene,u,v\na,1,<5\nb,3,4\nc,9,2\n", "", r"--missing \S+", "2 samples x 3 genes"),
    ("gene\tu\tv\na\t1,234\t56\nb\t7\t8\n", "", "--decimal point", "2 samples x 2 genes"),
    (",u,v\na,1,2\nb,3,4\n", "", "--genes-in rows", "genes in rows"),
    ("gene,A,A,B\na,1,2,5\nb,3,4,1\n", "", "--label-pattern '.*?'", "A 2, B 1"),
    (CELLS, "--label kind --pseudobulk donor", r"--pseudobulk \S+", "B 3, T 3"),
    (CELLS.replace("T", "b"), "--label kind", r"--classes [^.]+", "B 12"),
]


@pytest.mark.parametrize(("text", "options", "advice", "result"), ADVICE)
def test_the_advice_of_an_error_works(run, files, text, options, advice, result):
    (files / "advice.csv").write_text(text)
    line = f"inspect ../advice.csv {options}"
    status, said = run(line)
    assert status == 2
    assert result in run(f"{line} {re.search(advice, said)[0]}")[1]


def test_a_test_set_may_code_its_classes_otherwise(run, files):
    test = planted(n=20, genes=30)
    codes = {label: code for code, label in enumerate(test.y.unique())}
    (test.X * 1.01).assign(label=test.y.map(codes)).to_csv(files / "coded.csv")
    line = on("discover", "good") + " --test-set ../coded.csv"
    assert "--classes" in run(line)[1]
    classes = ",".join(f"{label}={label}+{code}" for label, code in codes.items())
    assert "on 20 samples" in run(f"{line} --classes {classes}")[1]


@pytest.mark.parametrize("command", ["inspect", "rank", "predict"])
def test_sheets_and_conditions_may_be_repeated(run, files, command):
    names = planted(genes=30).X.index
    (files / "site.csv").write_text("sample,site\n" + "".join(f"{n},a\n" for n in names[:30]))
    (files / "arm.csv").write_text("sample,arm\n" + "".join(f"{n},b\n" for n in names))
    line = on(command, "good") + " --samples ../site.csv --samples ../arm.csv"
    status, said = run(f"{line} --where site=a --where arm=b")
    assert (status, "10 samples not in site.csv" in said) == (0, True)
    if command != "inspect":
        assert "also an input" in run(f"{line} -o ../site.csv --force")[1]


def test_the_version_is_shown(run):
    assert run("--version") == (0, f"genejury {gj.__version__}\n")


@pytest.mark.parametrize("output", ["new", "."])
def test_a_ranking_goes_into_a_folder(run, output):
    assert run(f"rank {GOOD} --ranker anova -o {output}")[0] == 0
    assert Path(output, "ranking.csv").read_text().startswith("gene,rank")


def test_a_test_set_may_have_its_classes_in_a_sheet_of_its_own(run, files):
    training, test = planted(genes=30), planted(n=20, genes=30)
    training.X.set_axis(training.y + "_" + training.X.index).to_csv(files / "named.csv")
    test.X.to_csv(files / "test.csv")
    test.y.rename("status").to_csv(files / "sheet.csv")
    line = COMMANDS["discover"].format("../named.csv --label-pattern '^[a-z]+' --genes-in columns")
    line += " --test-set ../test.csv --test-samples ../sheet.csv"
    assert "--test-label" in run(line)[1]
    assert "on 20 samples" in run(f"{line} --test-label status")[1]


@pytest.mark.parametrize(
    "name", ["load_model", "inspect", *(n for n in gj.__all__ if n.startswith("plot_"))]
)
def test_an_argument_of_the_wrong_type_is_named(name):
    with pytest.raises(gj.InputError, match="not a DataFrame"):
        getattr(gj, name)(planted().X)
