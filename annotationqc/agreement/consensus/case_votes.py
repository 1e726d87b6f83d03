"""All that an analysis needs from a cohort's files. It does not depend on the settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from annotationqc.agreement.consensus.vote_table import VoteTable
from annotationqc.agreement.consensus.voting import Consensus
from annotationqc.agreement.maps import Finding


@dataclass(frozen=True, eq=False)
class CaseVotes:
    name: str
    table: VoteTable | None
    """None if no map could be read, or if only `areas` are known."""
    patient: str = ""
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    areas: Mapping[str, Mapping[int, int]] = field(default_factory=dict)
    """By source and label, from an `areas.csv`."""
    fused: dict[str, Consensus] = field(default_factory=dict)
    """Consensuses already computed, by all that they depend on, for the next analysis to reuse."""
    undecided: frozenset[str] = frozenset()
    """The consensuses among `areas` that the file marks as resting on two voters."""
    layers: VoteTable | None = None
    """Where structures overlap: the rows of `table`, then one for each layer beneath a map."""
    shapes: dict[str, Any] = field(default_factory=dict)
    """The voxels' size and the distances measured so far, as `case_shapes` keeps them."""
    confusions: dict[str, NDArray] = field(default_factory=dict)
    """STAPLE's estimates for some of `fused`, under the same keys."""

    @property
    def pixel_area(self) -> float | None:
        """In mm², where a slide gives its scale."""
        return self.shapes.get("pixel_area")


@dataclass(frozen=True, eq=False)
class CohortVotes:
    raters: tuple[str, ...]
    """Algorithms among them."""
    cases: tuple[CaseVotes, ...]
    findings: tuple[Finding, ...] = ()
    """Beyond those of each case."""
    notes: tuple[str, ...] = ()
    label_names: Mapping[int, str] = field(default_factory=dict)
    hashes: Mapping[Path, str] = field(default_factory=dict)
    keys: tuple[str, ...] = ()
    """Of the cases in the cache."""
