"""The figures of the main job, by name."""

from genejury.evaluation.findings import Findings
from genejury.report import gene_figures, prediction_figures
from genejury.report.captions import require
from genejury.report.style import Plate

_PLOTS = {
    "permutation": prediction_figures.plot_permutation,
    "baselines": prediction_figures.plot_baselines,
    "roc": prediction_figures.plot_roc,
    "confusion": prediction_figures.plot_confusion,
    "calibration": prediction_figures.plot_calibration,
    "decision_curve": prediction_figures.plot_decision_curve,
    "size_curve": prediction_figures.plot_size_curve,
    "heat_map": gene_figures.plot_heat_map,
    "gene_values": gene_figures.plot_gene_values,
    "frequencies": gene_figures.plot_frequencies,
    "ranker_agreement": gene_figures.plot_ranker_agreement,
    "pca": gene_figures.plot_pca,
}


def figure(found: Findings, name: str) -> Plate:
    require(found, name)
    return _PLOTS[name](found)
