"""Mistakes in a case's maps."""

from collections.abc import Collection

from annotationqc.agreement.maps import CaseMaps, Finding


def check_case(case: CaseMaps, expected: Collection[int] | None = None) -> list[Finding]:
    """Those found in reading, then those in the maps. `expected` is `cohort.scheme.expected`."""
    empty = [rater for rater, labels in case.maps.items() if not labels.any()]
    return [
        *case.findings,
        *(Finding(case.case, rater, "empty_map", "Nothing is annotated.") for rater in empty),
    ]
