"""The table of structures as CSV files."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from annotationqc.agreement.measures.structures import FIGURES, StructureTable
from annotationqc.agreement.tables.per_cohort import estimate_cells
from annotationqc.agreement.tables.writing import Row
from annotationqc.stats.intervals import Estimate, Estimates

STRUCTURE_MEANINGS = {
    "structures.csv": "For each structure and comparison, the mean over cases of Dice, surface "
    "Dice, the 95% Hausdorff distance, the absolute difference in volume and the generalised "
    "conformity index, with the cases in which not everyone drew it. Pooled Dice takes "
    "all cases' voxels together.",
    "case_structures.csv": "The same figures in each case, as means over the pairs of raters.",
    "volumes.csv": "Each rater's volume of each structure in each case; in 2D, its area.",
    "volume_agreement.csv": "The ICC of each structure's volumes, and the bias and Bland-Altman "
    "limits of a's volume minus b's. Rows without a and b are of all raters.",
}
_OF_A_PAIR = ["bias", "lower_limit", "upper_limit"]


def structure_files(table: StructureTable) -> dict[str, Iterable[Row]]:
    makers = (_structures, _cases, _volumes, _volume_agreement)
    return {name: rows(table) for name, rows in zip(STRUCTURE_MEANINGS, makers, strict=True)}


def _units(table: StructureTable) -> Row:
    return {"unit": table.unit, "tolerance": table.tolerance, "volume_unit": table.size_unit}


def _structures(table: StructureTable) -> Iterator[Row]:
    for row in table.rows:
        cells: Row = {"label": row.label, "structure": row.name, "comparison": row.comparison}
        cells |= {"cases": len(row.cases), "one_rater_only": row.one_rater_only}
        cells["not_drawn_by_all"] = row.not_drawn_by_all
        for name, each in row.figures.items():
            cells |= {name: each.value, f"{name}_low": each.low, f"{name}_high": each.high}
            cells |= {f"{name}_n": each.n, f"{name}_reason": each.reason}
        yield cells | _units(table)


def _cases(table: StructureTable) -> Iterator[Row]:
    for row in table.rows:
        for each in row.cases:
            cells: Row = {"case": each.case, "label": row.label, "structure": row.name}
            cells |= {
                "comparison": row.comparison,
                "raters": each.raters,
                "drawn_by": each.drawn_by,
            }
            cells |= {name: getattr(each, name) for name in FIGURES}
            reason = "undefined: no two drew it" * math.isnan(each.hausdorff_95)
            reason = reason if each.measured else "left out: distances were not measured"
            yield cells | _units(table) | {"reason": reason}


def _volumes(table: StructureTable) -> Iterator[Row]:
    for each in table.volumes:
        for case, values in zip(table.cases, each.values.tolist(), strict=True):
            for rater, value in zip(table.voters, values, strict=True):
                if not math.isnan(value):
                    cells: Row = {"case": case, "label": each.label, "structure": each.name}
                    yield cells | {"rater": rater, "volume": value, "unit": table.size_unit}


def _volume_agreement(table: StructureTable) -> Iterator[Row]:
    voters = np.array(table.voters, object)
    for each in table.volumes:
        limits, unit = each.limits, table.size_unit
        found: list[tuple[object, object, object, str, Estimate | Estimates]]
        found = [(table.icc_form, "", "", "", each.icc)]
        if not limits.a:
            of_all = Estimates.of([limits.bias, limits.lower, limits.upper])
            found.append((_OF_A_PAIR, "", "", unit, of_all))
        first, second = voters[each.pairs.repeat(3, axis=0).T]
        found.append((_OF_A_PAIR * len(each.pairs), first, second, unit, each.of_pairs))
        for figure, a, b, unit, estimate in found:
            cells: Row = {"label": each.label, "structure": each.name, "figure": figure}
            yield cells | {"a": a, "b": b, "unit": unit} | estimate_cells(estimate, "value")
