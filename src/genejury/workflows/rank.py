"""A table of all genes in order, by one ranker or by several merged."""

from typing import Any

import numpy as np
import pandas as pd

from genejury.consensus.aggregate import AGGREGATORS, merged_ranks
from genejury.design.groups import refuse_unusable
from genejury.errors import check_choice, check_integer, option
from genejury.estimators.fold import prepare_fold
from genejury.io.cohort import Cohort
from genejury.io.output.text import annotated
from genejury.io.samples.suggestions import labels_of
from genejury.parallel.threads import thread_limit
from genejury.preprocess.kind import guess_kind
from genejury.preprocess.learn import Preparer
from genejury.rankers.names import DEFAULT_JURY
from genejury.rankers.ranking import in_rank_order, ranks_of, sort_keys
from genejury.rankers.resolve import resolve_ranker, split_rankers
from genejury.resampling.draws import as_seed
from genejury.resampling.study import as_study


def ranking_table(
    cohort: Cohort,
    rankers: Any = None,
    aggregator: str = "geomean",
    n_resamples: int = 0,
    prepare: bool | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """`gene`, `rank` and, for each ranker, its score and rank on all samples; and notes.

    With `prepare`, or with batches, the values are first preprocessed as `discover` does. By
    default counts are too, since the samples' depth could otherwise decide the order.
    """
    check_choice("aggregator", aggregator, AGGREGATORS)
    check_integer(option("resamples"), n_resamples, 0)
    seed = as_seed(random_state)
    study = as_study(cohort, labels_of(cohort), outcome=cohort.outcome)
    names = tuple(dict.fromkeys(split_rankers(rankers))) or DEFAULT_JURY[study.outcome.kind]
    methods = [resolve_ranker(name, kind=study.outcome.kind) for name in names]
    refuse_unusable(study.matrix.values)
    if prepare is None:
        prepare = (cohort.kind or guess_kind(study.matrix.values)) == "counts"
    preparer = Preparer(cohort.kind) if prepare or study.batch is not None else None
    with thread_limit(n_jobs):
        training = prepare_fold(preparer, study, study.resamples().rows[0])
        one = training.resamples
        scores = [method.score(one) for method in methods]
        keys = (
            sort_keys(method, one, score) for method, score in zip(methods, scores, strict=True)
        )
        ranks = np.array([ranks_of(score[0], tie[0]) for score, tie in keys])
        if n_resamples:
            from genejury.ensembles.selector import EnsembleSelector  # loads scikit-learn

            selector = EnsembleSelector(names, aggregator, n_resamples=n_resamples)
            merged = -selector.score_resamples(one, seed, 0)[0]
        else:
            merged = ranks[0] if len(names) == 1 else merged_ranks(ranks, aggregator)
    columns = {"gene": study.genes, "rank": merged}
    if len(names) == 1:
        columns["score"] = scores[0][0]
    else:
        for name, score, its_ranks in zip(names, scores, ranks, strict=True):
            columns |= {f"{name}_score": score[0], f"{name}_rank": its_ranks}
    order = in_rank_order(merged, study.matrix.genes)
    table = pd.DataFrame(columns).iloc[order].reset_index(drop=True)
    notes = [] if training.preparation is None else training.preparation.describe()
    return annotated(table, cohort.features, order), notes
