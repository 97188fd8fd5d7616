"""Made-up files in each program's layout, for `reading.py formats`.

Each of `FORMATS` writes a genes x samples table into a folder. It returns what to give genejury
(the matrix, and options), and a function that reads the same files plainly.
"""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl


def made_up(n_genes: int, n_samples: int) -> pl.DataFrame:
    values = np.random.default_rng(0).lognormal(9, 2, (n_genes, n_samples)).round(2)
    table = pl.DataFrame(values, [f"S{j:03}" for j in range(n_samples)], orient="row")
    return table.insert_column(0, pl.Series("id", [f"P{i:05}" for i in range(n_genes)]))


def text(table: pl.DataFrame, **options) -> str:
    return table.write_csv(separator="\t", quote_style="never", **options)


def tabs(*cells) -> str:
    return "\t".join(cells) + "\n"


def plain_read(files, skip: int = 0, separator: str = "\t"):
    return lambda: [pd.read_csv(file, sep=separator, skiprows=skip) for file in files]


def saved(folder, content: str, skip: int = 0):
    (path := folder / "matrix.txt").write_text(content)
    return path, {}, plain_read([path], skip)


def wide(described: str, titles: str, table, folder):
    """The ids stand in the first of the `described` columns; * in a title is the sample."""
    first, *others = described.split(", ")
    columns = [pl.col("id").alias(first)]
    columns += [(pl.col("id").str.slice(3) + "x").alias(title) for title in others]
    for title in titles.split(", "):
        columns += [pl.col(name).alias(title.replace("*", name)) for name in table.columns[1:]]
    return saved(folder, text(table.select(columns)))


def melted(titles: str, table, unused: int = 0) -> pl.DataFrame:
    """`unused` columns differ in every row, as a report's scores do."""
    sample, gene, value = titles.split(", ")
    table = table.rename({"id": gene}).unpivot(index=gene, variable_name=sample, value_name=value)
    return table.with_columns(
        (pl.col(value) / (k + 2)).round(3).alias(f"Score.{k}") for k in range(unused)
    )


def long(titles: str, table, folder, unused: int = 0):
    return saved(folder, text(melted(titles, table, unused)))


def long_parquet(titles: str, table, folder, unused: int = 0):
    melted(titles, table, unused).write_parquet(path := folder / "report.parquet")
    return path, {}, partial(pd.read_parquet, path)


def turned(table) -> pl.DataFrame:
    return table.drop("id").transpose(include_header=True)


def adat(table, folder):
    ids = [f"{i + 2000}-1" for i in range(len(table))]
    top = "^HEADER\n^TABLE_BEGIN\n" + tabs("", "SeqId", *ids) + tabs("", "Target", *table["id"])
    body = turned(table).insert_column(1, pl.Series("gap", [""] * (table.width - 1)))
    top += tabs("SampleId", *[""] * (len(table) + 1))
    return saved(folder, top + text(body, include_header=False), 4)


def olink(table, folder):
    top = tabs("Assay", *table["id"]) + tabs("OlinkID", *(f"OID{i}" for i in range(len(table))))
    return saved(folder, top + text(turned(table), include_header=False), 1)


def between(top: str, end: str, title: str, prefix: str, table, folder):
    table = table.rename(lambda name: title if name == "id" else prefix + name[1:])
    return saved(folder, top + text(table) + end, top.count("\n"))


def r_frame(table, folder):
    import rdata

    frame = table.to_pandas().astype({"id": object})
    rdata.write_rds(path := folder / "matrix.rds", frame)
    return path, {}, partial(rdata.read_rds, path)


def per_sample(ending: str, header: str, table, folder, line="{}\t{}", end=""):
    for name in table.columns[1:]:
        lines = table.select(pl.format(line, "id", pl.col(name).cast(int)))
        (folder / f"{name}{ending}").write_text(header + text(lines, include_header=False) + end)
    separator = "," if "," in line else "\t"
    return folder, {}, plain_read(list(folder.iterdir()), header.count("\n"), separator)


def cbioportal(table, folder):
    numbered = table.rename({"id": "Hugo_Symbol"}).with_row_index("Entrez_Gene_Id", 100)
    path, _, plain = saved(folder, text(numbered.select("Hugo_Symbol", pl.exclude("Hugo_Symbol"))))
    samples, k = pl.Series(table.columns[1:]), np.arange(table.width - 1)
    patients, status = "patient" + samples, np.where(k % 2, "1:DECEASED", "0:LIVING")
    sheets = {
        folder / "sample.txt": {"PATIENT_ID": patients, "SAMPLE_ID": samples},
        folder / "patient.txt": {"PATIENT_ID": patients, "OS_MONTHS": k + 1.5, "OS_STATUS": status},
    }
    for file, columns in sheets.items():
        file.write_text(("#" + tabs(*columns)) * 4 + text(pl.DataFrame(columns)))
    options = {"samples": list(sheets), "time": "OS_MONTHS", "event": "OS_STATUS"}
    return path, options, lambda: (plain(), plain_read(sheets, 4)())


MOST_GENES = {"folder: NanoString": 800}  # as on its cartridges
# The other programs of `formats/tools.py` take the same paths through the one reader as these.
WIDE = {
    "MaxQuant": ("Protein IDs, Gene names, Reverse", "Intensity *, LFQ intensity *"),
    "FragPipe": ("Protein, Gene", "* Intensity, * MaxLFQ Intensity"),
    "Spectronaut": ("PG.ProteinGroups, PG.Genes", "*.raw.PG.Quantity"),
    "Proteome Discoverer": ("Accession, Description", "Abundances (Normalized): *"),
    "MZmine": ("row ID, row m/z", "* Peak area"),
    "DIA-NN": ("Protein.Group, Genes, First.Protein.Description", "D:\\Data\\*.d"),
    "XCMS": ("row ID, mzmed, npeaks", "*"),
    "MS-DIAL": ("Alignment ID, MS/MS spectrum", "*"),
    "counts beside TPM": ("gene", "*_count, *_TPM"),
}
DIA_NN = "Run, Protein.Group, PG.MaxLFQ"
MWTAB = "#METABOLOMICS WORKBENCH\nMS_METABOLITE_DATA_START\n", "MS_METABOLITE_DATA_END\n"
GDS = "^DATABASE = Geo\n^DATASET = GDS1\n!dataset_table_begin\n", "!dataset_table_end\n"
RCC = "<Header>\n<Sample_Attributes>\n<Code_Summary>\nCodeClass,Name,Accession,Count\n"
SALMON = "Name\tLength\tEffectiveLength\tTPM\tNumReads\n"
FORMATS = {name: partial(wide, *layout) for name, layout in WIDE.items()} | {
    "SomaScan ADAT": adat,
    "Olink": olink,
    "mwTab": partial(between, *MWTAB, "Samples", "S"),
    "GEO DataSet": partial(between, *GDS, "ID_REF", "GSM"),
    "cBioPortal": cbioportal,
    "R data frame": r_frame,
    "long: any": partial(long, "sample, gene, value"),
    "long: Olink": partial(long, "SampleID, Assay, NPX", unused=2),
    "long: qPCR": partial(long, "Sample Name, Target Name, Ct"),
    "long: Spectronaut": partial(long, "R.FileName, PG.ProteinGroups, PG.Quantity", unused=2),
    "long: DIA-NN": partial(long, DIA_NN, unused=10),
    "long: DIA-NN, Parquet": partial(long_parquet, DIA_NN, unused=10),
    "folder: salmon": partial(per_sample, ".sf", SALMON, line="{}\t900\t750.5\t1.5\t{}"),
    "folder: STAR": partial(
        per_sample, "ReadsPerGene.out.tab", "N_unmapped\t1\t1\t1\n", line="{}\t{}\t3\t4"
    ),
    "folder: HTSeq": partial(per_sample, ".counts", "", end="__no_feature\t5\n"),
    "folder: NanoString": partial(
        per_sample, ".RCC", RCC, line="Endogenous,{},NM_1,{}", end="</Code_Summary>\n"
    ),
}
