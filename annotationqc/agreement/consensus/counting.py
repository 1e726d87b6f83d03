"""The one pass over a cohort's files: each case is read, checked, counted and kept."""

import os
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from annotationqc.agreement.checks.mistakes import check_case
from annotationqc.agreement.consensus.case_shapes import measure_shapes
from annotationqc.agreement.consensus.case_votes import CaseVotes, CohortVotes
from annotationqc.agreement.consensus.fused_case import CaseResult
from annotationqc.agreement.consensus.vote_cache import cache_key, load_case, save_case
from annotationqc.agreement.consensus.vote_table import VoteTable, count_votes
from annotationqc.agreement.maps import MAX_LABELS, CaseMaps, Finding
from annotationqc.agreement.reading.cohort import Case, Cohort, read_case
from annotationqc.agreement.reading.formats import open_map
from annotationqc.agreement.reading.scheme import Scheme
from annotationqc.agreement.settings import Settings
from annotationqc.errors import InputError
from annotationqc.files.output import file_hash
from annotationqc.progress import Progress, no_progress
from annotationqc.workers import for_each_case

_ATTEMPTS = 3


@dataclass(frozen=True)
class _Counted:
    votes: CaseVotes
    key: str
    hashes: dict[Path, str]
    is_new: bool


def count_cohort(
    cohort: Cohort,
    settings: Settings | None = None,
    out: Path | None = None,
    executor: Executor | None = None,
    progress: Progress = no_progress,
) -> CohortVotes:
    """Vote tables are kept below `out`, and a case whose files are unchanged is not read again.

    The votes serve any settings. These only say which consensuses to compute on the way.
    """
    settings = settings or Settings()
    settings.check_names(cohort.raters)
    _refuse_if_none_opens(cohort)
    jobs = {
        case.name: (case, _present(case), cohort.scheme, settings, out and out.absolute())
        for case in cohort.cases
    }

    def keep(case: _Counted) -> _Counted:
        if out and case.is_new:
            save_case(out, case.key, case.votes)
        return case

    counted = for_each_case(_count_case, jobs, executor, progress, keep)
    return CohortVotes(
        cohort.raters,
        tuple(case.votes for case in counted),
        cohort.findings,
        cohort.notes,
        cohort.label_names,
        {path: sha for case in counted for path, sha in case.hashes.items()},
        tuple(case.key for case in counted),
    )


def _refuse_if_none_opens(cohort: Cohort) -> None:
    """From the headers: hashing files that are past a limit would take long, and for nothing."""
    causes = []
    for case in cohort.cases:
        for path in case.paths:
            try:
                open_map(path, case.image, case.paths)
            except InputError as error:
                causes.append(error)
            else:
                return
    if causes:
        raise InputError(f"No case has two maps that can be compared. {causes[0]}")


def _count_case(
    case: Case, present: set[Path], scheme: Scheme, settings: Settings, out: Path | None
) -> _Counted:
    # As a finding, this would make the figures depend on which worker took the case.
    if unseen := present - _present(case):
        raise InputError(
            f"{min(unseen)}: has gone, or a worker cannot see it. Every worker needs the maps "
            "under the same paths as this computer."
        )
    for _ in range(_ATTEMPTS):
        states, hashes = _states(case), _hashes(case)
        key = cache_key(case.identity(hashes), scheme)
        kept = _kept(case, key, out)
        read = cache(partial(read_case, case, scheme))
        votes = kept or _counted(case, read(), scheme)
        result = CaseResult(votes, settings, lambda _: {})
        measured = measure_shapes(result, read)
        # Or the pixels of one version of a file would be kept under the hash of another.
        if (kept and not measured) or (_hashes(case) == hashes and _states(case) == states):
            break
    else:
        raise InputError(
            f"The maps of {case.name} keep changing while they are read. Wait until they are "
            "saved or copied, and run again; finished cases are kept."
        )
    del read
    known = len(votes.fused) + len(votes.confusions)
    for method in filter(result.consensuses.__contains__, ("staple", "majority")):
        result.consensus(method)
    if result.has_majority("staple"):
        result.confusions()
    has_grown = len(votes.fused) + len(votes.confusions) > known
    return _Counted(votes, key, hashes, kept is None or measured or has_grown)


def _present(case: Case) -> set[Path]:
    return {path for path in (*case.paths, case.image) if path and os.access(path, os.R_OK)}


def _hashes(case: Case) -> dict[Path, str]:
    hashes = {}
    for path in case.paths:
        # Reading the map then reports the cause, as a finding.
        with suppress(OSError):
            hashes[path] = file_hash(path)
    return hashes


def _states(case: Case) -> list[tuple[int, ...]]:
    """These differ even after a change that was undone."""
    states: list[tuple[int, ...]] = []
    for path in case.paths:
        with suppress(OSError):
            state = path.stat()
            states.append((state.st_size, state.st_mtime_ns, state.st_ctime_ns))
    return states


def _kept(case: Case, key: str, out: Path | None) -> CaseVotes | None:
    # The hash of a detached header says nothing about the pixels beside it.
    detached = any(path.suffix.lower() in (".nhdr", ".mhd") for path in case.paths)
    kept = load_case(out, key) if out and not detached else None
    # A map may have been unreadable only for a while, as on a network drive.
    return None if kept and any(f.kind == "unreadable" for f in kept.findings) else kept


def _counted(case: Case, maps: CaseMaps, scheme: Scheme) -> CaseVotes:
    findings = check_case(maps, scheme.expected)
    table = layers = None
    try:
        counted = count_votes(maps.maps, maps.extra_background) if maps.maps else None
        if counted and len(counted.labels()) > MAX_LABELS:
            raise InputError(f"The maps hold more than the limit of {MAX_LABELS} labels.")
        table, layers = counted, _count_layers(maps)
    except InputError as error:
        findings += [Finding(case.name, rater, "unreadable", str(error)) for rater in maps.maps]
    known = {"pixel_area": maps.pixel_area} if maps.pixel_area else {}
    return CaseVotes(
        case.name, table, case.patient, tuple(findings), maps.notes, layers=layers, shapes=known
    )


def _count_layers(maps: CaseMaps) -> VoteTable | None:
    beneath = [(rater, layer) for rater in maps.maps for layer in maps.beneath.get(rater, ())]
    if not beneath:
        return None
    raters, layers = zip(*maps.maps.items(), *beneath, strict=True)
    numbered = {str(number): layer for number, layer in enumerate(layers)}
    return replace(count_votes(numbered, maps.extra_background), raters=raters)
