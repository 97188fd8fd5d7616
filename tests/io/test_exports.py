"""What instruments and search engines export. All data is made up, in each program's layout."""

import numpy as np
import pandas as pd
import pytest
from small_table import same

import genejury as gj

SAMPLES = ["ctl_1", "case_1", "ctl_2", "case_2"]
IDS = [f"P{i:05}" for i in range(24)]
VALUES = np.random.default_rng(0).lognormal(12, 1, (4, 24)).round(1)
VALUES[1, 2] = np.nan
TRUTH = pd.DataFrame(VALUES, SAMPLES, IDS)
ZEROS = np.nan_to_num(VALUES)


def block(title, values=ZEROS, samples=SAMPLES):
    return {title.format(name): row for name, row in zip(samples, values, strict=True)}


def tsv(*parts):
    columns = {title: cells for part in parts for title, cells in part.items()}
    return pd.DataFrame(columns).to_csv(sep="\t", index=False)


def lines(*rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def body(*blocks, before=()):
    return [[IDS[i], *before, *(v for b in blocks for v in b[:, i])] for i in range(24)]


TALLIES = ZEROS // 1e4
EXPORTS = {
    "FragPipe": tsv(
        {"Protein": IDS, "Protein Probability": 1, "Combined Total Spectral Count": 9},
        block("{} Spectral Count", TALLIES),
        block("{} Total Spectral Count", TALLIES),
        block("{} Intensity", ZEROS * 3),
        block("{} MaxLFQ Intensity"),
    ),
    "Spectronaut": tsv(
        {"PG.ProteinGroups": IDS, "PG.Genes": "x", "PG.Qvalue": 0.001},
        block("[1] {}.PG.NrOfPrecursorsIdentified", TALLIES),
        block("[1] {}.PG.Quantity"),
    ),
    "MZmine": tsv(
        {"id": IDS, "area": 5e5, "mz": 301.1, "mz_range:min": 301},
        block("datafile:{}:height", ZEROS / 9),
        block("datafile:{}:rt", TALLIES),
        block("datafile:{}:area"),
    ),
    "TMT-Integrator": tsv(
        {"Index": IDS, "NumberPSM": 7, "MaxPepProb": 0.9, "ReferenceIntensity": 2e5},
        block("{}", VALUES),
    ),
    "MaxQuant protein groups": tsv(  # as R writes the titles
        {"Protein.IDs": IDS, "Intensity": 1e9}, block("LFQ.intensity.{}"), block("iBAQ.{}", TALLIES)
    ),
    "Progenesis": lines(
        ["", "", "Normalised abundance", "", "", "", "Raw abundance"],
        ["", "", "ctl", "case", "ctl", "case", "ctl", "case", "ctl", "case", ""],
        ["Compound", "Anova (p)", *SAMPLES, *SAMPLES, "Fit", "Link", "Drift", "Shift", "Error"],
        *([*row, 0.3, "", 1.5, 2.5, 0.1] for row in body(ZEROS, ZEROS * 2, before=[0.5])),
    ),
    "DIA-NN": lines(
        ["Protein.Group", "Protein.Ids", "Genes", "First.Protein.Description", *SAMPLES],
        *body(VALUES, before=["x", "y", "z"]),
    ),
    "PEAKS": tsv(
        {"Protein Group": range(24), "Accession": IDS, "Significance": 20.5, "Avg. Area": 1e5},
        block("{} Area"),
        {"Sample Profile (Ratio)": "1:2", "day 1 Area": 2e5, "Group Profile (Ratio)": "1:2"},
    ),
    "MetaboScape": tsv({"FEATURE_ID": IDS, "RT": 4.5, "PEPMASS": 217.2, "CAS": ""}, block("{}")),
    "Sage": tsv({"peptide": IDS, "q_value": 0.01, "spectral_angle": 0.9}, block("{}")),
    "El-MAVEN": tsv({"goodPeakCount": 3, "compound": IDS, "parent": 88.1}, block("{}", VALUES)),
    "MS-DIAL": lines(
        ["", "", "", "Class", "ctl", "case", "ctl", "case", "NA"],
        ["", "", "", "Batch ID", 1, 1, 2, 2, "Average"],
        ["Alignment ID", "Fill %", "S/N average", "MS/MS spectrum", *SAMPLES, "ctl"],
        *([*row, 7.5] for row in body(ZEROS, before=[0.5, 20.5, "81.1:20"])),
    ),
    "XCMS": tsv(
        {"name": IDS, "fold": 1.5, "mzmed": 301.1, "npeaks": 4, "ctl": 2, "case": [1, 2] * 12},
        {"maxint": 9e5, "mean1": 1.5e5, "sd1": 2.5e4},
        block("{}", VALUES),
        {"isotopes": "[M+1]+", "pcgroup": [5, 9, 2] * 8},
    ),
    "Perseus matrix": lines(
        [*SAMPLES, "Welch difference", "Protein IDs"],
        ["#!{Type}E", "E", "E", "E", "N", "T"],
        ["#!{C:Class}ctl", "case", "ctl", "case", "", ""],
        *([*row[1:], 0.7, row[0]] for row in body(VALUES)),
    ),
    "mwTab": lines(
        ["#METABOLOMICS WORKBENCH"],
        *(["SUBJECT_SAMPLE_FACTORS", "-", s, f"Sex:F | Class:{s[:-2]}", "Age=5"] for s in SAMPLES),
        ["MS_METABOLITE_DATA_START"],
        ["Samples", *SAMPLES],
        ["Factors", *["Sex:F"] * 4],
        *body(VALUES),
        ["MS_METABOLITE_DATA_END"],
    ),
    "SomaScan ADAT": lines(
        ["!Checksum", "0"],
        ["^HEADER"],
        ["^TABLE_BEGIN"],
        ["", "", "", "", "SeqId", *IDS],
        ["", "", "", "", "Dilution", *[20] * 24],
        ["NormScale_20", "SampleId", "SampleType", "Class", ""],
        *([1.1, s, "Sample", s[:-2], "", *row] for s, row in zip(SAMPLES, VALUES, strict=True)),
        *[[0.9, "170", "Calibrator", "", "", *VALUES[0]]] * 2,
    ),
    "Olink (wide table)": lines(
        ["NPX data"],
        ["Assay", *IDS, "Det Ctrl", "Class"],
        ["OlinkID", *(f"OID{i:05}" for i in range(24)), "", ""],
        *([s, *row, 0.1, s[:-2]] for s, row in zip(SAMPLES, VALUES, strict=True)),
        ["LOD", *[1.5] * 24],
        ["Missing Data freq.", *["5%"] * 24],
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_each_sample_once(write, name):
    label = "Condition" if name == "Progenesis" else "Class" if "Class" in EXPORTS[name] else None
    cohort = gj.read(write(EXPORTS[name]), label=label)
    same(cohort, TRUTH)
    assert cohort.format == name
    assert label is None or list(cohort.y) == ["ctl", "case"] * 2


OTHER = VALUES[0] / 7


@pytest.mark.parametrize(
    ("title", "before", "after"),
    [
        ("{}", {"Sum PEP Score": OTHER, "# AAs": OTHER, "calc. pI": OTHER}, {}),
        ("{}", {"NCBI_tax_id": OTHER}, {"gene_start": OTHER, "gene_length": OTHER}),
        ("{}", {"RI": OTHER, "platform": "LC"}, {}),
        ("{}", {}, {"ctl_mean": OTHER, "ctl_sd": OTHER, "case_mean": OTHER, "case_sd": OTHER}),
        ("{}", {"total_abundance_sub": OTHER, "total_abundance_stdev": OTHER, "x": "a"}, {}),
        ("{}.RCC", {"Avg Count": OTHER}, {}),
        ("Abundances_{}", {"Hydropathy": OTHER}, {}),
    ],
)
def test_numbers_about_the_genes_are_no_samples(write, title, before, after):
    samples = block(title, VALUES)
    cohort = gj.read(write(tsv({"Accession": IDS}, before, samples, after)))
    same(cohort, TRUTH.set_axis(list(samples)))
    assert set(cohort.features) == {*before, *after}


@pytest.mark.parametrize(
    "names", [["liver", "lung", "T1", "T2", "T3"], ["P1_ID", "P2_ID", "#3", "#ctl4", "fluid"]]
)
def test_samples_with_unusual_names_stay(write, names):
    cohort = gj.read(write(tsv({"gene": IDS}, dict.fromkeys(names, OTHER))))
    assert list(cohort.X.index) == names


@pytest.mark.parametrize("title", ["Intensity_{}", "D:\\runs\\{}.wiff.dia"])
def test_a_sheet_may_name_the_samples_without_their_measure_or_file(write, title):
    sheet = pd.DataFrame({"run": SAMPLES, "group": ["ctl", "case"] * 2})[::-1]
    cohort = gj.read(write(tsv({"Protein": IDS}, block(title))), samples=sheet, label="group")
    assert list(cohort.y) == ["ctl", "case"] * 2


def test_a_condition_that_sounds_like_a_statistic_is_not_dropped(write):
    path = write(tsv({"gene": IDS}, block("{}_SD"), block("{}_rested")))
    with pytest.raises(gj.InputError, match="data_columns="):
        gj.read(path)
    assert len(gj.read(path, data_columns="ctl_1_SD:case_2_rested").X) == 8


def test_dia_nn_leaves_off_a_lines_last_empty_cells(write):
    text = EXPORTS["DIA-NN"].replace(f"\t{VALUES[3, 5]}\n", "\n")
    same(gj.read(write(text)), TRUTH.mask(VALUES[3, 5] == TRUTH))


def test_two_header_rows_survive_being_saved_by_r(write):
    top = ["X", "Normalized.abundance", "X.1", "X.2", "X.3", "Raw.abundance", "X.4", "X.5", "X.6"]
    text = lines(top, ["Accession", *SAMPLES, *SAMPLES], *body(VALUES, VALUES * 2))
    same(gj.read(write(text)), TRUTH)


@pytest.mark.parametrize(
    ("ids", "taken", "others"),
    [
        ("Gene ID", "TPM", ["Coverage", "FPKM"]),
        ("miRNA_ID", "read_count", ["reads_per_million_miRNA_mapped"]),
    ],
)
def test_one_samples_quantities_are_one_sample(write, ids, taken, others):
    text = tsv({ids: IDS, taken: VALUES[0]}, dict.fromkeys(others, OTHER))
    same(gj.read(write(text, "ctl_1.tab")), TRUTH[:1])


def test_olinks_control_samples_go_though_they_repeat_on_each_plate(write):
    wells = [*((s, "SAMPLE") for s in SAMPLES[:3]), *[("PC", "PLATE_CONTROL")] * 2]
    rows = ([*well, gene, i + k / 8] for i, well in enumerate(wells) for k, gene in enumerate(IDS))
    cohort = gj.read(write(lines(["SampleID", "SampleType", "Assay", "NPX"], *rows)))
    assert list(cohort.X.index) == SAMPLES[:3]


@pytest.mark.parametrize("name", ["mwTab", "SomaScan ADAT", "FragPipe"])
def test_an_export_that_is_cut_off_is_refused(write, name):
    with pytest.raises(gj.InputError, match="cut off"):
        gj.read(write(EXPORTS[name][:-60]))


def test_layer_chooses_a_quantity_in_text_and_in_a_workbook(write, tmp_path):
    path = write(EXPORTS["FragPipe"])
    pd.read_csv(path, sep="\t").to_excel(tmp_path / "a.xlsx", sheet_name="All", index=False)
    same(gj.read(path, layer="intensity"), TRUTH * 3)
    for layer in "Spectral Count", "All:Spectral Count":  # among counts, 0 is a value
        same(gj.read(tmp_path / "a.xlsx", layer=layer), pd.DataFrame(TALLIES, SAMPLES, IDS))
    with pytest.raises(gj.InputError, match="no quantity 'iBAQ', but 'MaxLFQ Intensity'"):
        gj.read(path, layer="iBAQ")


def test_a_sheet_that_lists_whole_titles_chooses_their_quantity(write):
    titles = list(block("{} Intensity"))
    sheet = pd.DataFrame({"sample": titles, "dx": ["a", "b"] * 2})
    cohort = gj.read(write(EXPORTS["FragPipe"]), samples=sheet, label="dx")
    same(cohort, (TRUTH * 3).set_axis(titles))


def test_proteome_discoverer_gives_no_ratios_or_groups(write):
    titles = [f"F{i}: Sample" for i in range(4)]
    text = tsv(
        {"Accession": IDS, "Abundance Ratio: (a) / (b)": 1.2, "Abundances (Grouped): a": 1e5},
        block("Abundance: {}", samples=titles),
    )
    same(gj.read(write(text)), TRUTH.set_axis([f"Abundance: {title}" for title in titles]))


@pytest.mark.parametrize(
    ("title", "samples", "others"),
    [
        ("LFQ intensity {}", ["1", "2", "1.2", "2.2"], {}),
        (
            "Reporter intensity {}",
            ["0 a", "1 a", "0 b", "1 b"],
            {
                f"{q} {end}": 1e6
                for q in ("Intensity", "Reporter intensity count 0")
                for end in "ab"
            },
        ),
    ],
)
def test_maxquant_keeps_numbered_samples_and_old_tmt_channels(write, title, samples, others):
    text = tsv({"Protein IDs": IDS}, block(title, samples=samples), others)
    same(gj.read(write(text)), TRUTH.set_axis(samples))


@pytest.mark.parametrize(
    ("taken", "other"),
    [
        ("{}_count", "{}_TPM"),
        ("raw_counts.{}", "FPKM.{}"),
        ("{}", "{} p-value"),
        ("{} Area", "{} Height"),
    ],
)
@pytest.mark.parametrize("turned", [False, True])
def test_an_unknown_program_gives_the_quantity_that_the_field_takes(write, taken, other, turned):
    table = pd.DataFrame(block(other, ZEROS / 7) | block(taken, VALUES), pd.Index(IDS, name="gene"))
    path = write((table.T if turned else table).to_csv())
    same(gj.read(path, genes_in="columns" if turned else None), TRUTH)


def two_rows(upper, lower, merged=False):
    upper = [cell if not merged or cell != upper[j - 1] else "" for j, cell in enumerate(upper)]
    return ["", *upper], ["gene", *lower]


PAIRED = np.stack([VALUES, TALLIES], axis=1).reshape(8, 24)
TWICE = np.repeat(SAMPLES, 2).tolist()


@pytest.mark.parametrize(
    ("text", "layer"),
    [
        (tsv({"gene": IDS}, block("{}_signal", VALUES), block("{}_ratio", ZEROS / 2)), "signal"),
        (tsv({"gene": IDS}, block("{}.foo", VALUES), block("{}.bar", TALLIES)), "foo"),
        (tsv({"gene": IDS}, block("{} Light", VALUES), block("{} HEAVY")), "Light"),
        (lines(*two_rows(TWICE, ["foo", "bar"] * 4), *body(PAIRED)), "foo"),
        (lines(*two_rows(TWICE, ["foo", "bar"] * 4, merged=True), *body(PAIRED)), "foo"),
        (lines(*two_rows(["foo"] * 4 + ["bar"] * 4, SAMPLES * 2), *body(VALUES, ZEROS)), "foo"),
    ],
)
def test_quantities_with_no_known_preference_are_refused_until_one_is_chosen(write, text, layer):
    with pytest.raises(gj.InputError, match=f"several quantities.*'{layer}'.*layer="):
        gj.read(write(text))
    same(gj.read(write(text), layer=layer), TRUTH)


@pytest.mark.parametrize(
    "names",
    [
        [f"P{i}_{tissue}" for i in range(3) for tissue in ("tumor", "normal")],
        [f"{group}_{i}_count" for i in range(3) for group in ("case", "ctl")],
        [f"{group}_{i}" for i in "ABC" for group in ("blank", "case")],
    ],
)
def test_a_design_in_the_names_is_no_grid_of_quantities(write, names):
    values = np.r_[ZEROS, ZEROS[:2]] / [[1000 if "blank" in name else 1] for name in names]
    table = pd.DataFrame(values, names, IDS)
    same(gj.read(write(table.T.to_csv(index_label="gene"))), table)


def test_a_tally_before_the_samples_is_no_sample(write):
    same(gj.read(write(tsv({"gene": IDS, "hits": [3, 9, 4] * 8}, block("{}", VALUES)))), TRUTH)


def test_genes_are_named_by_the_id_that_does_not_repeat(write):
    text = tsv({"symbol": ["A", "B", "C"] * 8, "probe_id": IDS}, block("{}", VALUES))
    same(gj.read(write(text)), TRUTH)


def test_a_quantity_is_one_whatever_its_letter_case(write):
    text = tsv({"gene": IDS}, block("{}_count", VALUES), block("{}_TPM", ZEROS / 7))
    same(gj.read(write(text.replace("ctl_1_count", "ctl_1_COUNT"))), TRUTH)
    shouted = block("{}_TPM", ZEROS / 7, [name.upper() for name in SAMPLES])
    same(gj.read(write(tsv({"gene": IDS}, block("{}_count", VALUES), shouted))), TRUTH)


def test_a_title_that_names_a_quantity_does_not_turn_the_table(write):
    text = ",,Normalized counts\n" + TRUTH.assign(site="x")[["site", *IDS]].to_csv(
        index_label="sample"
    )
    same(gj.read(write(text)), TRUTH)


def test_olink_is_known_however_many_assays_it_has(tmp_path):
    assays = [f"ASSAY{j}" for j in range(3000)]
    rows = [
        ["Panel", *["Explore 384 Cardiometabolic II"] * 3000],
        ["Assay", *assays],
        ["OlinkID", *(f"OID{20000 + j}" for j in range(3000))],
        *([sample, *["1.5"] * 3000] for sample in ("s1", "s2", "LOD")),
    ]
    (path := tmp_path / "npx.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    X = gj.read(path).X
    assert (list(X.index), list(X.columns)) == (["s1", "s2"], assays)
