"""One file for each sample, alone or in a folder. All data is made up."""

import gzip

import numpy as np
import pandas as pd
import pytest
from small_table import same

import genejury as gj

TRUTH = pd.DataFrame(
    np.random.default_rng(0).poisson(200, (3, 4)), ["a1", "a2", "b1"], ["TP53", "7", "MYC", "AGE"]
)
STAR_TOTALS = "".join(f"N_{what} 9 9 9\n" for what in ("unmapped", "noFeature"))
# Where a sample's file is, what precedes its genes, a gene's line, and what follows them.
PROGRAMS = {
    "salmon": ("{}/quant.sf", "Name Length EffectiveLength TPM NumReads\n", "{} 9 8 1.5 {}", ""),
    "kallisto": ("{}/abundance.tsv", "target_id length est_counts tpm\n", "{} 9 {} 1.5", ""),
    "RSEM": (
        "{}.genes.results", "gene_id transcript_id(s) expected_count TPM\n", "{} t1,t2 {} 1.5", "",
    ),
    "STAR": ("{}_ReadsPerGene.out.tab", STAR_TOTALS, "{} {} 3 4", ""),
    "HTSeq": ("{}.counts.txt.gz", "", "{} {}", "__no_feature 9\n"),
    "NanoString": (
        "{}.RCC",
        "<Header>\n</Header>\n<Sample_Attributes>\nID,x\n</Sample_Attributes>\n<Code_Summary>\n"
        "CodeClass,Name,Accession,Count\nPositive,POS_A(128),ERCC_00117.1,9000\n",
        "Endogenous,{},NM_1.1,{}",
        "</Code_Summary>\n<Messages>\n</Messages>\n",
    ),
}  # fmt: skip


def save(folder, program, truth=TRUTH):
    name, head, line, foot = PROGRAMS[program]
    for sample, counts in truth.iterrows():
        text = head + "".join(line.format(*pair) + "\n" for pair in counts.items()) + foot
        text = text.replace(" ", "\t")
        path = folder / name.format(sample)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(gzip.compress(text.encode()) if name.endswith("gz") else text.encode())
    return path


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_folder_and_one_file_of_it_give_counts(tmp_path, program):
    last = save(tmp_path, program)
    (tmp_path / "samples.txt").write_text("sample\tdx\nb1\tb\na1\ta\na2\ta\n")
    cohort = gj.read(tmp_path, samples=tmp_path / "samples.txt", label="dx")
    same(cohort, TRUTH)
    assert (cohort.kind, list(cohort.y), len(cohort.sources)) == ("counts", ["a", "a", "b"], 4)
    same(gj.read(last), TRUTH.iloc[-1:])


def test_layer_chooses_the_quantity_in_every_file(tmp_path):
    save(tmp_path, "salmon")
    cohort = gj.read(tmp_path, layer="tpm")
    same(cohort, TRUTH * 0 + 1.5)
    assert cohort.kind is None


def test_genes_are_matched_by_name_and_must_be_the_same(tmp_path):
    save(tmp_path, "salmon")
    save(tmp_path, "salmon", TRUTH.iloc[1:2, ::-1])
    same(gj.read(tmp_path), TRUTH)
    save(tmp_path, "salmon", TRUTH.iloc[1:2, :3])
    with pytest.raises(
        gj.InputError, match=r"a2.quant.sf and a1.quant.sf differ in 1 gene \('AGE'"
    ):
        gj.read(tmp_path)


def test_samples_go_by_their_folders_if_the_sheet_does(tmp_path):
    for i, sample in enumerate(TRUTH.index):
        (tmp_path / sample).mkdir()
        save(tmp_path / sample, "STAR", TRUTH.loc[[sample]].set_axis([f"file{i}"]))
    sheet = pd.DataFrame({"File ID": TRUTH.index, "dx": ["a", "a", "b"]})
    same(gj.read(tmp_path, samples=sheet), TRUTH)


def test_a_folder_of_other_files_is_refused(tmp_path):
    with pytest.raises(gj.InputError, match="a file of counts for each sample"):
        gj.read(tmp_path)
    TRUTH.T.to_csv(tmp_path / "matrix.csv", index_label="gene")
    with pytest.raises(gj.InputError, match=r"matrix.csv has 3 columns.*Give that file"):
        gj.read(tmp_path)


def test_a_later_file_that_is_not_like_the_first_is_read_in_full(tmp_path):
    last = save(tmp_path, "salmon")
    lines = [line.split("\t") for line in last.read_text().splitlines()]
    last.write_text("".join("\t".join([*cells[:3], cells[4], cells[3]]) + "\n" for cells in lines))
    same(gj.read(tmp_path), TRUTH)
    last.write_text((tmp_path / "a1/quant.sf").read_text().rstrip() + "x\n")
    with pytest.raises(gj.InputError, match=r"b1.quant.sf"):
        gj.read(tmp_path)
