"""The works that the methods paragraphs cite, by the label that stands in the text."""

WORKS = {
    "Ambroise and McLachlan 2002": "Ambroise C, McLachlan GJ (2002). Selection bias in gene "
    "extraction on the basis of microarray gene-expression data. PNAS 99:6562-6566.",
    "Benjamini and Hochberg 1995": "Benjamini Y, Hochberg Y (1995). Controlling the false "
    "discovery rate: a practical and powerful approach to multiple testing. Journal of the Royal "
    "Statistical Society B 57:289-300.",
    "Besag and Clifford 1991": "Besag J, Clifford P (1991). Sequential Monte Carlo p-values. "
    "Biometrika 78:301-304.",
    "DeLong et al. 1988": "DeLong ER, DeLong DM, Clarke-Pearson DL (1988). Comparing the areas "
    "under two or more correlated receiver operating characteristic curves: a nonparametric "
    "approach. Biometrics 44:837-845.",
    "Demšar 2006": "Demšar J (2006). Statistical comparisons of classifiers over multiple data "
    "sets. Journal of Machine Learning Research 7:1-30.",
    "Dieterle et al. 2006": "Dieterle F, Ross A, Schlotterbeck G, Senn H (2006). Probabilistic "
    "quotient normalization as robust method to account for dilution of complex biological "
    "mixtures. Application in 1H NMR metabonomics. Analytical Chemistry 78:4281-4290.",
    "Dittman et al. 2015": "Dittman DJ, Khoshgoftaar TM, Napolitano A (2015). Selecting the "
    "appropriate ensemble learning approach for balanced bioinformatics data. Proceedings of the "
    "28th International Florida Artificial Intelligence Research Society Conference.",
    "Graf et al. 1999": "Graf E, Schmoor C, Sauerbrei W, Schumacher M (1999). Assessment and "
    "comparison of prognostic classification schemes for survival data. Statistics in Medicine "
    "18:2529-2545.",
    "Grambsch and Therneau 1994": "Grambsch PM, Therneau TM (1994). Proportional hazards tests "
    "and diagnostics based on weighted residuals. Biometrika 81:515-526.",
    "Harrell et al. 1982": "Harrell FE, Califf RM, Pryor DB, Lee KL, Rosati RA (1982). Evaluating "
    "the yield of medical tests. JAMA 247:2543-2546.",
    "Holm 1979": "Holm S (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics 6:65-70.",
    "Nadeau and Bengio 2003": "Nadeau C, Bengio Y (2003). Inference for the generalization "
    "error. Machine Learning 52:239-281.",
    "Newcombe 2006": "Newcombe RG (2006). Confidence intervals for an effect size measure based "
    "on the Mann-Whitney statistic. Part 2: asymptotic methods and evaluation. Statistics in "
    "Medicine 25:559-573.",
    "Nogueira et al. 2018": "Nogueira S, Sechidis K, Brown G (2018). On the stability of feature "
    "selection algorithms. Journal of Machine Learning Research 18(174):1-54.",
    "Seijo-Pardo et al. 2016": "Seijo-Pardo B, Bolón-Canedo V, Alonso-Betanzos A (2016). Using a "
    "feature selection ensemble on DNA microarray datasets. Proceedings of the European "
    "Symposium on Artificial Neural Networks, Computational Intelligence and Machine Learning "
    "(ESANN), Bruges.",
    "Simon et al. 2011": "Simon RM, Subramanian J, Li MC, Menezes S (2011). Using "
    "cross-validation to evaluate predictive accuracy of survival risk classifiers based on "
    "high-dimensional data. Briefings in Bioinformatics 12:203-214.",
    "Smyth 2004": "Smyth GK (2004). Linear models and empirical Bayes methods for assessing "
    "differential expression in microarray experiments. Statistical Applications in Genetics and "
    "Molecular Biology 3:Article 3.",
    "Tibshirani and Efron 2002": "Tibshirani RJ, Efron B (2002). Pre-validation and inference in "
    "microarrays. Statistical Applications in Genetics and Molecular Biology 1:Article 1.",
    "Uno et al. 2011": "Uno H, Cai T, Pencina MJ, D'Agostino RB, Wei LJ (2011). On the "
    "C-statistics for evaluating overall adequacy of risk prediction procedures with censored "
    "survival data. Statistics in Medicine 30:1105-1117.",
    "Varma and Simon 2006": "Varma S, Simon R (2006). Bias in error estimation when using "
    "cross-validation for model selection. BMC Bioinformatics 7:91.",
    "Vickers and Elkin 2006": "Vickers AJ, Elkin EB (2006). Decision curve analysis: a novel "
    "method for evaluating prediction models. Medical Decision Making 26:565-574.",
}


def cited_in(text: str) -> list[str]:
    """The full reference of each work that `text` cites."""
    return [reference for label, reference in WORKS.items() if label in text]
