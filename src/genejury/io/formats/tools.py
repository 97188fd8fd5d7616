"""What each program calls things in the tables that it exports.

Titles are compared without case and punctuation, since R and spreadsheets change those.
"""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Tool:
    """A table with a row for each gene.

    Attributes
    ----------
    mark : a pattern for a title that only this program writes.
    ids : the columns that can name the genes; the first without repeats does.
    quantities : in order of preference; * is the sample. Without one, the file is one sample.
    totals : a pattern for what stands in a sample's place in columns that are no sample's.
    after, before : the columns of annotation between which the samples stand.
    shortest : the fewest cells in a line, if the program leaves off the last empty ones.
    zero_is_missing : whether 0 stands for an intensity that was not measured.
    titles_stay : whether samples are named by their whole titles, unless a sheet does otherwise.
    flags_decoys : whether rows are marked as MaxQuant marks its decoys and contaminants.
    """

    name: str
    mark: str
    ids: tuple[str, ...] = ()
    quantities: tuple[str, ...] = ()
    totals: str | None = None
    after: str = ""
    before: str = ""
    shortest: int = 0
    zero_is_missing: bool = False
    titles_stay: bool = False
    flags_decoys: bool = False


def _each(text: str) -> tuple[str, ...]:
    return tuple(" ".join(text.split()).split(", "))


MAXQUANT = Tool(
    "MaxQuant protein groups",
    "(majority)?proteinids",
    _each("Majority protein IDs, Protein IDs"),
    _each(
        """LFQ intensity *, Reporter intensity corrected *, Reporter intensity *, Intensity *,
        iBAQ *, Reporter intensity not corrected *, Reporter intensity count *, MS/MS count *"""
    ),
    totals="^peptides$",
    zero_is_missing=True,
    flags_decoys=True,
)
PERSEUS = Tool("Perseus matrix", "", _each("Majority protein IDs, Protein IDs, PG.ProteinGroups"))
PROGENESIS = Tool(
    "Progenesis",
    "anovap?|maxfoldchange|chromatographicpeakwidthmin",
    _each("Compound, Accession, #"),
    zero_is_missing=True,
)
TOOLS = (
    MAXQUANT,
    replace(
        MAXQUANT, name="MaxQuant", mark="leadingrazorprotein|lfqintensity.+", ids=("Sequence",)
    ),
    Tool(
        "FragPipe",
        "proteinprobability|.+maxlfqintensity|.+spectralcount",
        _each("Protein, Protein ID, Peptide Sequence, Modified Sequence"),
        _each(
            """* MaxLFQ Intensity, * MaxLFQ Razor Intensity, * Intensity, * Razor Intensity,
            * MaxLFQ Unique Intensity, * MaxLFQ Total Intensity, * Unique Intensity,
            * Total Intensity, * Spectral Count, * Razor Spectral Count, * Unique Spectral Count,
            * Total Spectral Count"""
        ),
        totals=r"^(combined|summarized|total|unique|razor)$",
        zero_is_missing=True,
    ),
    Tool("TMT-Integrator", "referenceintensity", ("Index",), after="ReferenceIntensity"),
    Tool(
        "Spectronaut",
        ".+(pg|pep|eg)(ms[12]|log2|total)?quantity(settings)?",
        _each("PG.ProteinGroups, PG.ProteinAccessions, PEP.StrippedSequence, EG.PrecursorId"),
        _each(
            """*.EG.TotalQuantity (Settings), *.PEP.Quantity, *.PG.Quantity, *.PG.MS2Quantity,
            *.PG.MS1Quantity, *.PG.Log2Quantity, *.PG.IBAQ"""
        ),
        zero_is_missing=True,
    ),
    Tool(
        "Proteome Discoverer",
        r"abundances(normalized|scaled|grouped).+|abundancef\d.*",
        _each("Accession, Annotated Sequence"),
        _each(
            """Abundances (Normalized): *, Abundance: *, Abundances (Scaled): *,
            Abundances (Grouped): *"""
        ),
        totals=r"^(ratio|count|cv|standard.error)\b",
        zero_is_missing=True,
        titles_stay=True,
    ),
    Tool(
        "Compound Discoverer",
        r"(norm)?area.+rawf\d+",
        quantities=_each("Norm. Area: *, Area: *"),
        totals=r"^max\W*$",
    ),
    Tool(
        "MZmine",
        "rowmz|rowretentiontime|datafile.+(area|height)",
        _each("row ID, id"),
        _each(
            """* Peak area, * filtered Peak area, * Peak height, * filtered Peak height,
            datafile:*:area, datafile:*:height"""
        ),
        zero_is_missing=True,
    ),
    Tool(
        "PEAKS",
        "10lgp|groupprofileratio",
        _each("Peptide, Accession"),
        _each("* Normalized Area, Area *, * Area, Intensity *, * Intensity, #Spec *"),
        totals=r"^avg\W*$",
        before="Sample Profile (Ratio)",
        zero_is_missing=True,
    ),
    Tool(
        "PEAKS",
        "groupprofileratio",
        ("Peptide",),
        after="Avg. Area",
        before="Sample Profile (Ratio)",
        zero_is_missing=True,
    ),
    Tool(
        "DIA-NN",
        "firstproteindescription",
        _each("Precursor.Id, Protein.Group"),
        shortest=4,
        zero_is_missing=True,
    ),
    Tool("Sage", "spectralangle", ("peptide",), after="spectral_angle", zero_is_missing=True),
    Tool("MetaboScape", "pepmass", ("FEATURE_ID",), after="PEPMASS", zero_is_missing=True),
    Tool("El-MAVEN", "goodpeakcount", _each("compound, groupId"), after="parent"),
    Tool("XCMS", "mzmed|mzmin", ("row ID",), totals=r"^(maxint|mean\d|sd\d)$", after="npeaks"),
    Tool("MS-DIAL", "alignmentid", ("Alignment ID",), after="MS/MS spectrum", zero_is_missing=True),
    Tool("salmon", "numreads", ("Name",), _each("NumReads, TPM")),
    Tool("kallisto", "estcounts", ("target_id",), _each("est_counts, tpm")),
    Tool(
        "RSEM", "expectedcount", _each("transcript_id, gene_id"), _each("expected_count, TPM, FPKM")
    ),
    Tool("StringTie", "coverage", ("Gene ID",), _each("TPM, FPKM")),
    Tool(
        "GDC miRNA counts",
        "readspermillionmirnamapped",
        _each("isoform_coords, miRNA_ID"),
        _each("read_count, reads_per_million_miRNA_mapped"),
    ),
    Tool(
        "STAR gene counts",
        "strandedfirst",
        ("gene_id", "gene"),
        _each(
            """unstranded, stranded_first, stranded_second, tpm_unstranded, fpkm_unstranded,
            fpkm_uq_unstranded"""
        ),
    ),
)


@dataclass(frozen=True)
class LongTool:
    """A table with a row for each sample and gene. Each field lists columns, the preferred first.

    `quantities` are grouped by the columns that can name what they measure. `control_genes` and
    `control_samples` give a column, and the pattern of its cells that marks a control.
    """

    name: str
    samples: tuple[str, ...]
    quantities: dict[tuple[str, ...], tuple[str, ...]]
    zero_is_missing: bool = False
    control_genes: tuple[str, str] = ("", "")
    control_samples: tuple[str, str] = ("", "")
    is_ct: bool = False


LONG_TOOLS = (
    LongTool(
        "Olink",
        _each("SampleID, Sample"),
        {_each("Assay, OlinkID, UniProt"): _each("NPX, Quantified_value, PCNormalizedNPX, ExtNPX")},
        control_genes=("AssayType", "ctrl"),
        control_samples=("SampleType", "CONTROL"),
    ),
    LongTool(
        "Spectronaut",
        _each("R.FileName, R.Raw File Name, R.Label"),
        {
            _each("PG.ProteinGroups, PG.ProteinAccessions, PG.UniProtIds, PG.Genes"): _each(
                "PG.Quantity, PG.MS2Quantity, PG.MS1Quantity, PG.Log2Quantity, PG.IBAQ"
            ),
            _each("PEP.GroupingKey, PEP.StrippedSequence"): ("PEP.Quantity",),
            ("EG.PrecursorId",): _each("EG.TotalQuantity (Settings), FG.Quantity"),
        },
        zero_is_missing=True,
    ),
    LongTool(
        "DIA-NN",
        _each("Run, File.Name"),
        {
            ("Protein.Group",): _each("PG.MaxLFQ, PG.Normalised, PG.Quantity, PG.TopN"),
            ("Genes",): _each(
                "Genes.MaxLFQ, Genes.MaxLFQ.Unique, Genes.Normalised, Genes.Quantity"
            ),
            ("Precursor.Id",): _each("Precursor.Normalised, Precursor.Quantity"),
        },
        zero_is_missing=True,
    ),
    LongTool(
        "qPCR",
        _each("Sample Name, Sample, Sample ID"),
        {
            # The mean comes first because replicate wells agree in it. Older Applied Biosystems
            # software writes the t of Ct in Cyrillic.
            _each("Target Name, Target, Detector Name, Detector, Gene Name, Gene, Assay"): _each(
                """Ct Mean, Cq Mean, C\N{CYRILLIC SMALL LETTER TE} Mean, Mean Ct, Mean Cq, Ct, Cq,
                C\N{CYRILLIC SMALL LETTER TE}, Cp, Crt"""
            )
        },
        zero_is_missing=True,
        is_ct=True,
    ),
)
