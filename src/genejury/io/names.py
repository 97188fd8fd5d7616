"""Keep names apart, find one as a user typed it, and match those that tools have changed."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np

from genejury.errors import InputError, listed
from genejury.io.vocabulary import MEASURES, matching, squeezed

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mrz|okt|dez)"
_DATE = (
    rf"(?i)^(\d\d?[-. /]+{_MONTH}([-. /]+\d+)?|{_MONTH}-(0\d|\d\d)|\d{{4}}-\d\d-\d\d( .*)?|"
    r"\d\d?[./]\d\d?[./](\d\d|\d{4}))$"
)
_DAY_NUMBER = r"^(3[6-9]|4\d)\d{3}$"
_FILE_ENDING = re.compile(
    r"(?i)([._-]?(aligned|sortedbycoord|sorted|sort|out|dedup|markdup|trimmed|readspergene|"
    r"htseq|counts?))*\.(bam|sam|cram|cel|idat|fastq|fq|txt|tsv|tab|counts?|sf|rcc|"
    r"raw|mzx?ml|wiff|htrms|cdf|d)(\.gz|\.dia)?$"
)
_END_OF_STEM = re.compile(r"\.|(?<=\d)[^\W\d]")  # so that P10 does not extend P1


def distinct(names: Sequence[str]) -> list[str]:
    """Number repeats in order: TP53, TP53.2, TP53.3. A name that is taken is passed over."""
    taken = set(names)
    if len(taken) == len(names):
        return list(names)
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        seen[name] += 1
        if seen[name] > 1:
            while f"{name}.{seen[name]}" in taken:
                seen[name] += 1
            name = f"{name}.{seen[name]}"
            taken.add(name)
        result.append(name)
    return result


def unnumbered(name: str) -> str:
    """A name without a closing .2, which is the number of a repeat or a version."""
    stem, dot, number = name.rpartition(".")
    return stem if dot and number.isdecimal() else name


def unversioned(gene: str) -> str:
    """An Ensembl id without its version. In any other name, the number may be part of it."""
    return unnumbered(gene) if re.fullmatch(r"(?i)ens[a-z]*\d+\.\d+", gene) else gene


def by_name(paths: Sequence[Path]) -> dict[str, Path]:
    """Each file under its name without endings, or with its folder where names repeat."""
    names = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    if len(set(names)) < len(names):
        names = [f"{path.resolve().parent.name}/{path.name}" for path in paths]
    return dict(zip(distinct(names), paths, strict=True))


def cohort_names(paths: Sequence[Path]) -> list[str]:
    """As `by_name`, without the ending that GEO gives every series."""
    return distinct([name.replace("_series_matrix", "") for name in by_name(paths)])


def repeated(names: Sequence[str]) -> dict[str, int]:
    """The names that occur more than once, and how often."""
    if len(set(names)) == len(names):
        return {}
    return {name: count for name, count in Counter(names).items() if count > 1}


def turned_into_dates(genes: Sequence[str]) -> list[str]:
    """Names such as 2-Sep, or its day number 45537 among names that are not numbers."""
    dates = [genes[i] for i in np.flatnonzero(matching(genes, f"{_DATE}|{_DAY_NUMBER}")).tolist()]
    if dates and matching(genes, r"^\d+$").mean() >= 0.5:
        return [date for date in dates if not date.isdecimal()]
    return dates


def folded(name: str) -> str:
    """A name without its case and spaces."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def tidy_label(label: str) -> str:
    """A class or batch without its spaces and closing full stop, and with 1 for 1.0."""
    label = "".join(unicodedata.normalize("NFKC", label).split())
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", label).removesuffix(".")


def loose_label(label: str) -> str:
    """As `tidy_label`, and without its letter case."""
    return tidy_label(label).casefold()


def find_name(names: Sequence[str], name: str) -> list[int]:
    """Where `name` stands: exactly, or else whatever its case, spaces and punctuation."""
    letters = "".join(rf"{re.escape(letter)}[\W_]*" for letter in squeezed(name))
    near = np.flatnonzero(matching(names, rf"(?i)^[\W_]*{letters}$")).tolist() if letters else []
    near = [j for j in near if squeezed(names[j]) == squeezed(name)]
    exact = [j for j in near if names[j] == name.strip()]
    return exact or near or ([names.index(name)] if name and name in names else [])


def find_names(names: Sequence[str], wanted: Iterable[str]) -> list[int]:
    return [j for name in wanted for j in find_name(names, name)]


def _as_in_r(name: str) -> str:
    """R puts X before a digit, and dots for other signs."""
    name = re.sub(r"[\W_]", ".", unicodedata.normalize("NFKC", name).strip().casefold())
    return re.sub(r"^x(?=[\d.])", "", name)


def _file_name(name: str) -> str:
    return _as_in_r(_FILE_ENDING.sub("", re.split(r"[/\\]", name)[-1]).rstrip("._-"))


def _folder_name(name: str) -> str:
    return _as_in_r(re.split(r"[/\\]", name)[-2:][0])


def _without_measure(name: str) -> str:
    """A table with one quantity may still put it before each sample: Intensity_S1."""
    return _file_name(re.sub(rf"(?i)^({MEASURES})[\W_]+", "", name))


def _as_number(name: str) -> str:
    """A spreadsheet makes 7 of 007, and pandas 7.0."""
    return re.sub(r"^[xX]?0*(\d+)(\.0)?$", r"\1", name)


def _accession(name: str) -> str:
    """GEO names a sample's own files GSM123_anything."""
    return match[0].upper() if (match := re.match(r"(?i)GSM\d+", name)) else ""


_Key: TypeAlias = Callable[[str], str]
_KEYS = str, folded, _as_in_r, _file_name, _folder_name, _without_measure, _as_number, _accession


@dataclass
class Match:
    """For each of our names that was found, its place among theirs; and names that clash."""

    pairs: dict[int, int] = field(default_factory=dict)
    clashes: list[list[str]] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.pairs) + len(self.clashes)

    def check(self, where: str) -> None:
        if self.clashes:
            raise InputError(
                f"Samples cannot be matched to {where} for certain: {listed(self.clashes[0])} "
                "could all be one sample. Give each sample one name, the same in both places."
            )


def match_names(ours: Sequence[str], theirs: Sequence[str]) -> Match:
    """Pair names exactly, then those left over through ever looser spellings."""
    match = Match()
    left = {i: name for i, name in enumerate(ours) if name}
    right = {i: name for i, name in enumerate(theirs) if name}
    for key in _KEYS:
        _pair(left, right, key, key, match)
    if left and right:
        # R's spelling of a path, bam.wt.1.bam, has lost the mark of where the name begins.
        known = set(map(_file_name, right.values()))
        _pair(left, right, lambda name: _known_ending(name, known), _file_name, match)
    return match


def match_stems(ours: Sequence[str], theirs: Sequence[str]) -> Match:
    """Pair each of our names with the longest of theirs that it extends, as P1_T and P1a do P1."""
    places: dict[str, list[int]] = defaultdict(list)
    for j, name in enumerate(theirs):
        if name:
            places[_as_in_r(name)].append(j)
    match = Match()
    for i, name in enumerate(map(_as_in_r, ours)):
        stems = [name[: end.start()] for end in _END_OF_STEM.finditer(name)]
        found = next((places[stem] for stem in reversed(stems) if stem in places), [])
        if len(found) == 1:
            match.pairs[i] = found[0]
        elif found:
            match.clashes.append([ours[i], *(theirs[j] for j in found)])
    return match


def _known_ending(name: str, known: set[str]) -> str:
    if not name.lower().endswith(".bam") or "/" in name:
        return ""
    parts = _file_name(name).split(".")
    endings = (".".join(parts[i:]) for i in range(len(parts)))
    return next((ending for ending in endings if ending in known), "")


def _pair(
    left: dict[int, str], right: dict[int, str], left_key: _Key, right_key: _Key, match: Match
) -> None:
    if not left or not right:
        return
    sides: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for j, name in right.items():
        sides[right_key(name)][1].append(j)
    for i, name in left.items():
        if (key := left_key(name)).strip(".") and key in sides:
            sides[key][0].append(i)
    for mine, others in sides.values():
        if mine:
            names = [left.pop(i) for i in mine] + [right.pop(j) for j in others]
            if len(names) == 2:
                match.pairs[mine[0]] = others[0]
            else:
                match.clashes.append(names)
