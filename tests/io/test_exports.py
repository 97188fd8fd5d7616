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
        ["Compound", "Anova (p)", *SAMPLES, *SAMPLES, "Mass Error (ppm)"],
        *([*row, 0.3] for row in body(ZEROS, ZEROS * 2, before=[0.5])),
    ),
    "MS-DIAL": lines(
        ["", "", "", "Class", "ctl", "case", "ctl", "case", "NA"],
        ["", "", "", "Batch ID", 1, 1, 2, 2, "Average"],
        ["Alignment ID", "Fill %", "S/N average", "MS/MS spectrum", *SAMPLES, "ctl"],
        *([*row, 7.5] for row in body(ZEROS, before=[0.5, 20.5, "81.1:20"])),
    ),
    "XCMS": tsv(
        {"name": IDS, "fold": 1.5, "mzmed": 301.1, "npeaks": 4, "ctl": 2, "case": [1, 2] * 12},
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
    with pytest.raises(gj.InputError, match=f"several quantities.*'{layer}'.*--layer"):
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
