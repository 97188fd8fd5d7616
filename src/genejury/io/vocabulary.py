"""The names that people give to columns which are not data."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genejury.arrays import Flags


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ID = r"(ids?|names?|no|nr|number|code|accession|barcode|identifier)"
SAMPLE_ID = re.compile(
    rf"(samples?|specimen|library|array|patient|subject|participant|donor|cell|animal|mouse|"
    rf"file|run|geo){_ID}?|(case|study|record|lab){_ID}|barcode|mrn|u?subjid"
)
GENE_ID = re.compile(
    rf"(genes?|probes?|probeset|features?|transcript|target|tracking|proteins?|peptide|mirna|"
    rf"metabolite|compound|analyte|otu|cpg|ensembl(gene)?|entrez(gene)?|uniprot|refseq|precursor|"
    rf"proteingroups?|peptidesequence|lipid(ion|molec)?|biochemical){_ID}{{0,2}}|alignmentid|"
    rf"idref|hybridizationref|(gene|hugo|hgnc|mgi)?symbols?"
)
ANY_ID = re.compile(rf"{_ID}|index|rownames?|rn")
ROW_NUMBER = re.compile(r"|unnamed\d*|x1?|v1|1|idx|index|row(id|no|number)?|no|nr|n|rank|order")
CLASS = re.compile(r"(class|label|group|condition|diagnosis|phenotype|outcome|subtype)(e?s)?")
DESCRIPTION = re.compile(r".*description|(gene)?title|proteinnames?|definition|fastaheaders?")
SUMMARY = re.compile(r"((grand|row|column)[ _]?)?(total|sum|mean|average|median)s?")
# What qPCR instruments write where a well never crossed the threshold.
NON_DETECT = re.compile(r"(?i)undet(ermined|\.)?|no[ _]?(c[tqp]|amp(lification)?)")

# The words in the name of a quantity: what is measured, what is said of a measurement, and how.
MEASURES = (
    "counts?|reads|tpm|[fr]pkm|cpm|intensit(?:y|ies)|abundances?|area|height|signal|quantity|"
    "expression|expr|lfq|ibaq|ratio|avg.beta|beta.?values?|npx|conc(?:entration)?"
)
STATISTICS = (
    "p.?val(?:ue)?|q.?val(?:ue)?|detection|peptides|psms|score|coverage|stde?v|stderr|"
    "sd|n?beads|length|retention.?time|conf.?(?:lo|hi)"
)
QUALIFIERS = (
    "raw|norm(?:ali[sz]ed)?|log(?:2|10)?|peak|spectral|unique|total|expected|read|avg|mean|scaled|"
    "(?:un)?methylated|light|heavy|unshared|razor"
)

LOOKS_LIKE_GENE = (
    r"^ENS[A-Z]*[GTP]\d{6}|_at$|^cg\d{8}$|^ILMN_\d|^A_\d\d_P|^[NX][MR]_\d|^hsa-|^C\w+orf\d|_rRNA$"
)
RUN_FILE = re.compile(r"(?i:\.(bam|cel|raw|rcc|wiff|cdf|mzx?ml)(\.gz)?$)|\w{4}\.d$")
LOOKS_LIKE_SAMPLE = re.compile(
    rf"(?i:^(GSM|[SED]RR)\d+|^TCGA[-.]|^GTEX[-.]|^(sample|patient).?\d)|{RUN_FILE.pattern}"
)

# What is recorded of a sample. No gene goes by any of these words.
CLINICAL = _words(
    """batch plate well lane slide site center centre cohort study split fold subset partition train
    training test validation label labels class classes group groups condition diagnosis phenotype
    outcome status response responder subtype target treatment treated dose patient subject donor
    participant individual replicate sample specimen index idx row unnamed gender male female bmi
    weight height ethnicity smoking smoker packyears alcohol stage grade gleason ecog karnofsky
    tumor tumour cancer disease case control survival followup event censored censor dead death
    deceased alive relapse recurrence metastasis nodes purity cellularity days weeks months years
    year date visit timepoint order injection depth reads libsize diabetes hypertension
    menopause mutation mutated histology tissue score type pfs dfs rfs dmfs mmse hba1c apgar apache
    sofa saps edss updrs adas braak nihss nyha das28 pasi sledai fev1 lvef systolic diastolic
    pfi dfi tte futime duration education onset severity"""
)
# These are recorded too, but each is also a gene's symbol or alias in some species.
CLINICAL_OR_GENE = _words(
    """age sex race os dss efs ttp rin psa er pr her2 ki67 tmb msi kps run time day id no mut pmi
    pair rep y pc1 pc2 pc3 pc4 pc5 moca cdr ldh wbc esr sbp dbp fvc cea ca125 apoe4"""
)
FILLER = _words(
    """at of in to is has the and per number num nr n code coded binary numeric encoded bin int
    overall free progression follow up pack lymph node size library total mapped clinical
    pathologic ajcc t m kg cm mm yrs yr m2 name vital last initial"""
)

# The words in the name of a follow-up column: what is awaited, and what is noted of it.
ENDPOINTS = _words("os dfs rfs pfs dss efs mfs css dmfs drfs lrfs idfs bcss pfi dfi rfi dmfi ttp")
_AWAITED = ENDPOINTS | _words(
    """survival surv survived followup follow fu fup tte death dead died deceased alive living vital
    relapse relapsed recurrence recurred recur progression progressed metastasis event censor
    censored censoring cens cnsr contact"""
)
TIME_UNITS = _words("time times days day weeks months month years year yrs")
DAYS_IN = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
_NOTED = TIME_UNITS | _words("status stat event censor censored cens cnsr flag indicator ind date")
_BETWEEN = _words("overall disease free specific distant last up to")
_LETTERS = _words("t e d m y mo mos yr")  # as in t.dmfs or OS_5y
_FOLLOW_UP_WORD = "|".join(sorted(_AWAITED | _NOTED | _BETWEEN, key=lambda w: (-len(w), w)))

# What is recorded of a gene, beside its values.
_OF_GENES = re.compile(
    r"(gene|transcript|tx|exon|feature|effective|eff|merged|sequence|row)?"
    r"(length|len|width|size|start|end|stop|strand|position|pos)(bp|kb|position|pos)?|"
    r"chr|chrom|chromosome(name)?|seqnames?|mapinfo|gc(content|percent)?|(percent|pct)gc|"
    r"(gene)?(description|title|biotype|type)|gweight|gid|basemean|aveexpr|logcpm|log2?(fc|foldchange)|"
    r"foldchange|fc|lfcse|stat|(adj)?p(val|value|adj)|q(val|value)|fdr|sd|stdev|variance|cv|"
    r"(row|average)?(mz|rt|retentiontime)(min|med)?|mass|mw(kda)?|molweight(kda)?|score|"
    r".*length(bp|kb)?|(transcript|exon|probe)count|(n|num|numberof)(transcript|exon|probe)s|"
    r"(row|average)?(mz|rt)max|npeaks|peakidx|mslevel|pcgroup|isotopes|adducts?|partners|bestion|"
    r"n(proteotypic)?sequences|nallpeptides|proteotypic|(precursor)?charge|maxpepprob|numberpsm|"
    r"(numberof|unique)?(peptides|psms)|coverage|.*detection(pval|pvalue)?\d*|.*abscall|"
    r"(pep|avg|average|neutral|exact|measured|monoisotopic)mass(da)?|(calc|med)(mz|rt|mw|pi)|ccs|"
    r"stddev|copies|empai|(min|max)(count|intensity)|significance|taxid|.*searchenginescore\d*"
)
# With a number in them, these could be samples.
_OF_GENES_UNLESS_NUMBERED = re.compile(
    r"(?i:(\b|_)(id|score|similarity|error|meanintensity)( \(\w+\))?$)|[a-z]I[dD]$"
)
# A count or a share of something ("# Peptides"), or the type that Perseus shows for annotation.
_BEGINS_ANNOTATION = re.compile(r"Σ?(# ?[A-Za-z]{3}|% )(?![A-Za-z]*\d)|[CMNT]: ")
_PUNCTUATION = re.compile(r"[\W_]+")


def squeezed(name: str) -> str:
    """A column's name without case, spaces and punctuation."""
    return _PUNCTUATION.sub("", name.casefold())


def tokens(name: str) -> list[str]:
    """The words of a name such as ``OS_months`` or ``tumorSize``."""
    name = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[a-z]{5})(?=\d+$)", " ", name)
    return re.findall(r"[^\W_]+", name.casefold())


def follow_up_words(name: str) -> list[str]:
    """The words of a name, without digits, and with those of "survtime" or "OSmonths" apart."""
    words = []
    for part in re.findall(r"[^\W\d]+", " ".join(tokens(name))):
        pieces = re.findall(_FOLLOW_UP_WORD, part)
        words += pieces if "".join(pieces) == part else [part]
    return words


def is_follow_up(name: str) -> bool:
    """Whether a column of this name tells what became of a patient, or when.

    OS_MONTHS, t.dmfs and days_to_death do; the genes OS9, EFS and "death domain" do not.
    """
    ordered = follow_up_words(name)
    words = set(ordered)
    if any(a in TIME_UNITS and b in ("to", "until") for a, b in pairwise(ordered)):
        return True
    if words & _AWAITED and words & _NOTED and len(words & (_AWAITED | _NOTED)) > 1:
        return True
    if len(ordered) == 1:  # with a number, or as short as a symbol, it could be a gene
        plain = squeezed(name)
        is_sure = len(plain) > 4 or plain in CLINICAL or name in ("OS", "DSS")
        is_word = plain in _AWAITED | TIME_UNITS
        return plain in ("time", "status", "surv", "cnsr", "died") or (is_word and is_sure)
    return bool(words & _AWAITED) and words <= _AWAITED | _NOTED | _BETWEEN | _LETTERS


def are_one_endpoint(first: str, second: str) -> bool:
    """Whether two columns could go together, as OS_STATUS and DFS_MONTHS cannot."""
    return len({*follow_up_words(first), *follow_up_words(second)} & ENDPOINTS) < 2


def are_follow_up(names: Sequence[str]) -> Flags:
    """`is_follow_up` for very many names."""
    found = matching(names, f"(?i)(^|[^a-z])({_FOLLOW_UP_WORD})|(?-i:[a-z][A-Z])")
    found[found] = [is_follow_up(names[j]) for j in np.flatnonzero(found).tolist()]
    return found


def is_numbered(name: str) -> bool:
    """Nearly every sample's name has a digit, and nearly no annotation's."""
    return any(map(str.isdecimal, name))


def names_ids(name: str) -> bool:
    """Whether a column of this name would hold the names of samples or genes."""
    key = squeezed(name)
    return any(kind.fullmatch(key) for kind in (SAMPLE_ID, GENE_ID, ANY_ID))


def describes_genes(name: str) -> bool:
    """Whether a column of this name, among columns of samples, is annotation."""
    key = squeezed(name)
    if _BEGINS_ANNOTATION.match(name):
        return True
    if _OF_GENES_UNLESS_NUMBERED.search(name) and not is_numbered(name):
        return True
    return any(kind.fullmatch(key) for kind in (_OF_GENES, GENE_ID, ANY_ID, SUMMARY))


def matching(names: Sequence[str], pattern: str) -> Flags:
    """Which of very many names hold a pattern."""
    found = pc.match_substring_regex(pa.array(names, pa.string()), pattern)
    return np.array(found.to_numpy(zero_copy_only=False))
