"""Vote tables on disk: a disposable cache, with one file a case and an index of the last run."""

import hashlib
import json
import re
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from annotationqc.agreement.consensus.case_votes import CaseVotes, CohortVotes
from annotationqc.agreement.consensus.vote_table import VoteTable
from annotationqc.agreement.consensus.voting import Consensus
from annotationqc.agreement.maps import Finding
from annotationqc.errors import InputError
from annotationqc.files.append_log import check_version
from annotationqc.files.output import replacing, write_json
from annotationqc.files.text import read_json
from annotationqc.version import __version__

FOLDER = "vote_tables"
INDEX = f"{FOLDER}/index.json"
FORMAT_VERSION = 1
# Raise it when the same files would now give another table. Older ones are then counted again.
_COUNTING = 3
_OWN_STEM = re.compile(r"[0-9a-f]{32}|\..*\.partial")


def cache_key(*inputs: object) -> str:
    """Holds the versions, so that no other version's file is ever opened."""
    return hashlib.sha256(
        repr((FORMAT_VERSION, _COUNTING, __version__, inputs)).encode()
    ).hexdigest()[:32]


def save_case(out: Path, key: str, case: CaseVotes) -> None:
    if case.table is None:
        votes, counts = np.zeros((0, 0), np.uint16), np.zeros(0, np.int64)
    else:
        votes, counts = case.table.votes, case.table.counts
    about = {
        "name": case.name,
        "patient": case.patient,
        "raters": case.table.raters if case.table else (),
        "layers": case.layers.raters if case.layers else (),
        "findings": [asdict(finding) for finding in case.findings],
        "notes": case.notes,
        "shapes": case.shapes,
        "fused": [(name, c.iterations, c.converged) for name, c in case.fused.items()],
        "confusions": list(case.confusions),
    }
    with replacing(out / FOLDER / f"{key}.npz") as partial, partial.open("wb") as file:
        np.savez(
            file,
            *case.confusions.values(),
            about=np.frombuffer(json.dumps(about, default=int).encode(), np.uint8),
            votes=votes,
            counts=counts,
            fused=np.array([(c.winners, c.tied) for c in case.fused.values()], np.uint16),
            layer_votes=case.layers.votes if case.layers else (),
            layer_counts=case.layers.counts if case.layers else (),
        )


def load_case(out: Path, key: str) -> CaseVotes | None:
    """None if the file is missing or damaged."""
    try:
        with (out / FOLDER / f"{key}.npz").open("rb") as file, np.load(file) as stored:
            about = json.loads(stored["about"].tobytes())
            table = VoteTable(tuple(about["raters"]), stored["votes"], stored["counts"])
            layers = None
            if names := tuple(about.get("layers", ())):
                layers = VoteTable(names, stored["layer_votes"], stored["layer_counts"])
            fused = {
                name: Consensus(labels, tied > 0, *rest)
                for (name, *rest), (labels, tied) in zip(
                    about["fused"], stored["fused"], strict=True
                )
            }
            confusions = {k: stored[f"arr_{n}"] for n, k in enumerate(about.get("confusions", ()))}
    except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return None
    findings, notes = tuple(map(_finding, about["findings"])), tuple(about["notes"])
    kept = table if table.raters else None
    known = {"fused": fused, "layers": layers, "shapes": about.get("shapes", {})}
    known["confusions"] = confusions
    return CaseVotes(about["name"], kept, about["patient"], findings, notes, **known)


def unused_files(out: Path, votes: CohortVotes) -> list[Path]:
    """Earlier runs' cases, and what a killed run left half written."""
    keys = set(votes.keys)
    own = (path for path in (out / FOLDER).glob("*.npz") if _OWN_STEM.fullmatch(path.stem))
    return [path for path in own if path.stem not in keys]


def save_index(out: Path, votes: CohortVotes) -> None:
    write_json(
        out / INDEX,
        {
            "format": "annotationqc-vote-tables",
            "format_version": FORMAT_VERSION,
            "raters": votes.raters,
            "cases": votes.keys,
            "findings": [asdict(finding) for finding in votes.findings],
            "notes": votes.notes,
            "label_names": dict(votes.label_names),
            "hashes": {str(path): sha for path, sha in votes.hashes.items()},
        },
    )


def load_votes(out: Path) -> CohortVotes:
    """The vote tables and findings that the last `annotationqc agree --out` kept there."""
    path = out / INDEX
    index = read_json(path)
    check_version(path, index["format_version"], FORMAT_VERSION)
    cases = [load_case(out, key) for key in index["cases"]]
    if None in cases:
        raise InputError(f"{path.parent}: a kept vote table is lost or damaged. Analyse again.")
    return CohortVotes(
        tuple(index["raters"]),
        tuple(filter(None, cases)),
        tuple(map(_finding, index["findings"])),
        tuple(index["notes"]),
        {int(label): name for label, name in index["label_names"].items()},
        {Path(file): sha for file, sha in index["hashes"].items()},
        tuple(index["cases"]),
    )


def _finding(fields: Mapping[str, Any]) -> Finding:
    return Finding(**{name: _with_tuples(value) for name, value in fields.items()})


def _with_tuples(value: Any) -> Any:
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
