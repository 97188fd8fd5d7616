import ast
import re

import numpy as np
import pytest
from replicated import replicated, sets_of

from genejury import SelectClassifier, evaluate
from genejury.design.groups import settle_design
from genejury.errors import InputError
from genejury.resampling.study import as_study

PLAIN = replicated(patients=24, times=1)[0]
LABELS = np.arange(24) % 2


def refusal(names):
    study = as_study(PLAIN[: len(names)], LABELS[: len(names)], names)
    with pytest.raises(InputError, match="leave out groups=") as error:
        settle_design(study, group_values=names)
    return str(error.value)


def test_a_study_without_copies_is_left_alone():
    study = as_study(PLAIN, LABELS)
    assert settle_design(study) == (study, [])


def test_copies_become_groups_whatever_their_labels():
    values = PLAIN.copy()
    values[[5, 8]] = values[2]
    study, copies = settle_design(as_study(values, LABELS))
    assert [rows.tolist() for rows in copies] == sets_of(study.groups) == [[2, 5, 8]]


def test_a_copy_ties_two_patients_together():
    values = PLAIN.copy()
    values[9] = values[0]
    study, _ = settle_design(as_study(values, LABELS, np.arange(24) // 2))
    assert sets_of(study.groups)[0] == [0, 1, 8, 9]
    assert np.unique(study.groups).tolist() == list(range(11))


@pytest.mark.parametrize("role", ["class", "batch", "pair"])
def test_a_likeness_that_the_design_explains_is_no_copy_unless_exact(role):
    values, unit, _ = replicated(patients=12, times=2)
    side = np.zeros(24, dtype=int)
    side[[rows[0] for rows in sets_of(unit)]] = 1
    design = {"class": (unit,), "batch": (side, None, unit), "pair": (side, unit)}[role]
    assert len(settle_design(as_study(values, side))[1]) == 12
    assert settle_design(as_study(values, *design))[1] == []
    first, second = sets_of(unit)[3]
    values[second] = values[first]
    assert [list(rows) for rows in settle_design(as_study(values, *design))[1]] == [[first, second]]


@pytest.mark.parametrize(
    "form",
    ["03-2{0}{1}", "P{0}_{1}", "P{0}-rep{2}", "pt{0}T{2}", "{1}_P{0}", "{1}{0}", "{0}.{1}.{2}"],
)
def test_the_suggested_pattern_gives_the_patients(form):
    patients = np.arange(23) // 2
    names = [form.format(10 + row // 2, "AB"[row % 2], row % 2) for row in range(23)]
    message = refusal(names)
    pattern = ast.literal_eval(re.search(r"group_pattern=('.+?')\),", message)[1])
    assert sets_of(np.array([re.search(pattern, name)[1] for name in names])) == sets_of(patients)
    assert "12 groups of the 23 samples" in message


@pytest.mark.parametrize(
    "names",
    [[f"GSM{100 + row}" for row in range(24)], [f"{'AB'[row % 2]}_{row}" for row in range(8)]],
)
def test_no_pattern_is_made_up_for_plain_sample_names(names):
    assert "group_pattern='" not in refusal(names)


def test_undeclared_replicates_do_not_flatter_evaluate():
    aucs = []
    for seed in range(6):
        values, patient, _ = replicated(seed)
        aucs.append(evaluate(SelectClassifier(ranker="anova"), values, patient % 2, repeats=1).auc)
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.15)
