"""The Dataset tab: every case, worst first, and the results as files."""

from collections.abc import Callable, Sequence
from pathlib import Path

from slicer.i18n import tr as _

from annotationqc.desktop.forms import load_form
from annotationqc.desktop.tables import SortableTable
from annotationqc.landmarks.lists import listed
from annotationqc.landmarks.pairs import Unreadable
from annotationqc.landmarks.results import CaseResult, worst_first
from LandmarkQCLib.scene import colours


class DatasetTab:
    def __init__(self, forms: Path, on_case: Callable[[int], object]) -> None:
        self.widget, self.ui = load_form(forms / "LandmarkQCDataset.ui")
        self.table = SortableTable(self.ui.caseTable)
        self._order: list[int] = []
        self.ui.caseTable.connect(
            "cellClicked(int,int)",
            lambda place, _column: on_case(self._order[self.table.row_at(place)]),
        )

    def show(self, results: Sequence[CaseResult], unreadable: Sequence[Unreadable]) -> None:
        ordered = worst_first(results)
        places = {result: index for index, result in enumerate(results)}
        self._order = [places[result] for result in ordered]
        self.table.fill([_row(result) for result in ordered], [_tint(result) for result in ordered])
        summary = _(
            "Cases: {cases}. Landmarks: {count}, of which {likely} likely errors and {unsure} "
            "unsure. A flag asks for a look; real deformation can cause one too."
        )
        self.ui.summaryLabel.text = summary.format(
            cases=len(results),
            count=sum(len(result.landmarks) for result in results),
            likely=sum(len(result.rows("likely")) for result in results),
            unsure=sum(len(result.rows("unsure")) for result in results),
        )
        notes = [_("Not read: {why}").format(why=entry.message) for entry in unreadable]
        notes += [" ".join([r.case.reading, *r.case.findings, r.note]) for r in results]
        self.ui.notesEdit.setPlainText("\n".join(notes))
        self.ui.answerButton.visible = any(entry.question for entry in unreadable)


def _row(result: CaseResult) -> list[str]:
    case = result.case
    isolated = [row for row, found in enumerate(result.landmarks) if found.isolated]
    groups = result.rows("likely"), result.rows("unsure"), isolated
    return [
        case.name,
        *(listed([case.pairs.numbers[row] for row in rows], 4) for rows in groups),
        _("yes") if result.clustered else "",
        _("both") if case.has_images else _("missing") if case.sources else "",
    ]


def _tint(result: CaseResult) -> colours.Colour | None:
    worst = next((category for category in ("likely", "unsure") if result.rows(category)), None)
    return colours.CATEGORY[worst] if worst else None
