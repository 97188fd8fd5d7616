"""What a matrix's columns are called in sentences: genes, proteins, metabolites, taxa or CpGs.

A noun is put into a sentence where that is written. Text that may hold a user's own names, or the
title of a cited work, is never searched for the word "gene".
"""

import re
from dataclasses import dataclass

from genejury.errors import InputError, check_type, counted, option
from genejury.io.cohort import Cohort
from genejury.io.gene_ids import ACCESSION

RANK = r"(?:[a-z]|D_\d+)__"  # how a rank of a taxon begins, as in g__Blautia


@dataclass(frozen=True)
class Noun:
    """A word in the singular and the plural. `cap_one` and `cap_many` begin a sentence."""

    one: str
    many: str

    @property
    def cap_one(self) -> str:
        return _capital(self.one)

    @property
    def cap_many(self) -> str:
        return _capital(self.many)

    def count(self, n: int, adjective: str = "") -> str:
        """``1 taxon``, ``1,000 reference taxa``."""
        return counted(n, *(f"{adjective} {word}".lstrip() for word in (self.one, self.many)))

    def reword(self, own: str) -> str:
        """For fixed words of our `own`, such as a saved model's notes, which say "gene"."""
        forms = {"gene": self.one, "genes": self.many, "Gene": self.cap_one, "Genes": self.cap_many}
        return re.sub(r"\b[Gg]enes?\b", lambda word: forms[word.group()], own)


GENE, PROTEIN, PEPTIDE, METABOLITE, CPG = (
    Noun(word, f"{word}s") for word in ("gene", "protein", "peptide", "metabolite", "CpG")
)
TAXON, BATCH = Noun("taxon", "taxa"), Noun("batch", "batches")
_IRREGULAR = (
    *(TAXON, CPG, Noun("genus", "genera"), Noun("phylum", "phyla"), Noun("locus", "loci")),
    *(Noun("species", "species"), Noun("bacterium", "bacteria"), Noun("virus", "viruses")),
)

_BY_IDS = {
    TAXON: rf"(?:.*[;|] ?)?{RANK}.*|(?:Bacteria|Archaea)[;|].+|(?i:z?otu|asv)[_ ]?\d+",
    CPG: r"cg\d{8}(?:_\w+)?",
    PROTEIN: rf"(?:sp|tr)\|.+|{ACCESSION}(?:-\d+)?(?:;.*)?|OID\d+|seq\.\d+\.\d+",
    METABOLITE: r"HMDB\d+|CHEBI:\d+",
    PEPTIDE: r"[ACDEFGHIKLMNPQRSTVWY]{7,}\d?",
}
_BY_FORMAT = {
    PROTEIN: "MaxQuant|Perseus|FragPipe|TMT-Integrator|Spectronaut|Proteome Discoverer|PEAKS|"
    "DIA-NN|Sage|Olink|SomaScan",
    METABOLITE: "Compound Discoverer|MZmine|MetaboScape|El-MAVEN|XCMS|MS-DIAL|mwTab",
}
_IDS_READ, _MOST = 100, 0.9


def noun_of(cohort: Cohort, feature_name: str | None = None) -> Noun:
    """The user's word; or else what nearly all the ids show, or the format; or else "gene"."""
    check_type(feature_name, str | None, f"a word for {option('feature_name')}")
    if feature_name and feature_name.strip():
        return _given(" ".join(feature_name.split()))
    columns = cohort.X.columns
    ids = [str(gene) for gene in columns[:: 1 + len(columns) // _IDS_READ]]
    for noun, pattern in _BY_IDS.items():
        if sum(bool(re.fullmatch(pattern, gene)) for gene in ids) >= _MOST * len(ids):
            return noun
    shown = (noun for noun, names in _BY_FORMAT.items() if re.search(names, cohort.format or ""))
    return next(shown, GENE)


def _given(word: str) -> Noun:
    """From either number of a word, or from both with a comma between them."""
    if both := re.fullmatch(r"([^,]+?) ?, ?([^,]+)", word):
        return Noun(*both.groups())
    if "," in word:
        raise InputError(
            f"{option('feature_name')} takes a word, or its singular and plural as in "
            f"taxon,taxa; not {word!r}."
        )
    for noun in _IRREGULAR:
        if word.lower() in (noun.one.lower(), noun.many.lower()):
            return noun
    if word[1:].islower():
        word = word.lower()
    if re.search(r"(ss|x|ch|sh)$", word):
        return Noun(word, f"{word}es")
    if word.endswith("s") and word[1:]:
        return Noun(re.sub(r"(?<=ss)es$|s$", "", re.sub(r"ies$", "y", word)), word)
    return Noun(word, re.sub(r"(?<=[^aeiou])y$", "ie", word) + "s")


def _capital(word: str) -> str:
    """A word with capitals of its own, such as miRNA, stays as it is."""
    return word[0].upper() + word[1:] if word.split()[0].islower() else word
