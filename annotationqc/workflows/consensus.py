"""The job of `annotationqc consensus`: fuse one case's label maps into one."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from annotationqc.agreement.checks.mistakes import check_case
from annotationqc.agreement.consensus.case_votes import CaseVotes, CohortVotes
from annotationqc.agreement.consensus.fused_case import CaseResult
from annotationqc.agreement.consensus.saving import CONSENSUS_FORMATS, write_segmentation
from annotationqc.agreement.consensus.staple import listed_confusions
from annotationqc.agreement.consensus.vote_table import PixelIndex
from annotationqc.agreement.consensus.voting import Consensus
from annotationqc.agreement.consensus.whole_structures import Said, index_layers
from annotationqc.agreement.map_files import write_map
from annotationqc.agreement.maps import CaseMaps
from annotationqc.agreement.measures.analysis import Analysis
from annotationqc.agreement.reading.cohort import Cohort, read_case
from annotationqc.agreement.settings import Settings
from annotationqc.agreement.tables.per_case import staple_columns
from annotationqc.agreement.tables.writing import write_rows
from annotationqc.errors import InputError
from annotationqc.files.folders import suffix_of
from annotationqc.files.output import refuse_overwriting
from annotationqc.images.grid import Grid


@dataclass(frozen=True)
class ConsensusFiles:
    output: Path
    ties: Path | None = None
    probabilities: Path | None = None


@dataclass(frozen=True)
class Fused:
    consensus: Consensus
    weights: dict[str, float]
    """Of a weighted vote, by map."""
    tied: int
    pixels: int
    notes: list[str]
    undecided: bool
    """Whether there were only two maps, so that the ties are all their disagreement."""


def write_consensus(
    cohort: Cohort, method: str, files: ConsensusFiles, settings: Settings
) -> Fused:
    refuse_overwriting(filter(None, (files.output, files.ties)), cohort.files)
    maps, notes = _read(cohort)
    index, grid = PixelIndex(maps.maps, maps.extra_background), maps.grid
    # The names are only those of files, which may well be called `majority` or `staple`.
    named = {f"map {number}": name for number, name in enumerate(cohort.raters)}
    if given := settings.weights:
        settings = replace(settings, weights={key: given[name] for key, name in named.items()})
    keys = {name: key for key, name in named.items()}
    maps = replace(
        maps,
        maps={keys[name]: labels for name, labels in maps.maps.items()},
        beneath={keys[name]: layers for name, layers in maps.beneath.items()},
    )
    layers = index_layers(maps)[1] if maps.beneath else None
    votes = CaseVotes("", replace(index.table, raters=tuple(named)), layers=layers)
    analysis = Analysis(CohortVotes(tuple(named), (votes,)), settings)
    case = analysis.cases[""]
    consensus = case.consensus(method)
    if suffix_of(files.output) in CONSENSUS_FORMATS.values():
        said = Said.of(case, [method])
        write_segmentation(files.output, method, said, cohort.cases[0], maps, cohort.scheme)
    else:
        write_map(files.output, index.paint_labels(consensus.winners), grid)
    if files.ties:
        write_map(files.ties, index.paint(consensus.tied.astype(np.uint8)), grid)
    if files.probabilities:
        _write_probabilities(files.probabilities, cohort, case, index, grid)
    used = analysis.weights("") if method == "weighted" else {}
    weights = {named[key]: weight for key, weight in used.items()}
    tied = int(index.table.counts @ consensus.tied)
    return Fused(consensus, weights, tied, grid.pixels, notes, case.is_undecided(method))


def _read(cohort: Cohort) -> tuple[CaseMaps, list[str]]:
    """A consensus of fewer maps than were named would mislead, so all must be usable."""
    maps = read_case(cohort.cases[0], cohort.scheme)
    findings = check_case(maps, cohort.scheme.expected)
    for finding in findings:
        if finding.rater not in maps.maps:
            message = finding.message.removesuffix(" The map is left out.")
            raise InputError(f"{cohort.cases[0].files[finding.rater].name}: {message}")
    notes = [*cohort.notes, *maps.notes, *(f"{f.rater}: {f.message}" for f in findings)]
    return maps, notes


def _write_probabilities(
    folder: Path, cohort: Cohort, case: CaseResult, index: PixelIndex, grid: Grid
) -> None:
    fit = case.fit()
    for label, chances in zip(fit.classes, fit.probabilities(), strict=True):
        path = folder / f"label_{label}.nrrd"
        refuse_overwriting([path], cohort.files)
        write_map(path, index.paint(chances.astype(np.float32)), grid)
    confusions = listed_confusions(fit.classes, fit.confusions)
    write_rows(folder / "staple.csv", [staple_columns(confusions, cohort.raters)])
