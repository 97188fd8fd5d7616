"""The result of `discover`, for the terminal."""

from typing import TYPE_CHECKING

from genejury.cli.console import say, show_table

if TYPE_CHECKING:
    import pandas as pd

    from genejury.workflows.discover.result import Discovery

_GENES_SHOWN, _LONGEST_NAME = 25, 48


def show_findings(result: "Discovery") -> None:
    from genejury.report import assay, questions, wording
    from genejury.report.phrases import is_unproven
    from genejury.report.topics import TOPICS

    text = wording.findings(result)
    say(text.headline, style="bold")
    for sentence in *result.undeclared.notes, wording.data_sentence(result):
        say(sentence)
    say()
    for sentence in text.prediction:
        say(sentence)
    if result.genes:
        say()
        # Folds share most of their samples, so the overlap of disjoint halves comes first.
        halves = questions.shared_in_short(result) * (not is_unproven(result))
        recur = f" Between disjoint halves, {halves}." * bool(halves)
        say(f"{text.signature}{recur} {wording.stability_sentence(result)}")
        show_table(_gene_table(result))
    sections = {
        "What to measure (assay.csv)": assay.sentences(result),
        **{
            title: sentences
            for topic in (() if result.confounded else TOPICS.values())
            for title, sentences in topic.sections(result).items()
        },
        "On the same folds": text.comparisons,
        "Each batch, predicted from the others": wording.batch_sentences(result),
        "On the test samples": wording.external_sentences(result),
        "What was done to the data": [
            *(own for own in wording.reading_notes(result) if own not in result.undeclared.notes),
            *wording.preparation_sentences(result),
        ],
        "Warnings": text.warnings,
    }
    for title, sentences in sections.items():
        if sentences:
            say(f"\n{title}", style="bold")
            for sentence in sentences:
                say(f"- {sentence}")


def _gene_table(result: "Discovery") -> "pd.DataFrame":
    from genejury.report.kinds import report_of
    from genejury.report.names import Name, names_of, noun_of
    from genejury.report.phrases import weighs_all

    genes, names = result.genes[:_GENES_SHOWN], names_of(result)
    effect = next(iter(report_of(result).effects))
    columns = ["direction", effect, "q_value", *["frequency"] * (not weighs_all(result))]
    table = result.signature[columns].head(len(genes))
    if names.has_other_ids(genes):
        table.insert(0, "id", [Name(str(gene)).cut(_LONGEST_NAME) for gene in genes])
        shown = [names.known(gene) for gene in genes]
    else:
        shown = names.of(genes)
    heading = noun_of(result).one
    table.insert(0, heading, [name.cut(_LONGEST_NAME) for name in shown], allow_duplicates=True)
    return table
