"""Naming and colouring the labels."""

from collections.abc import Callable, Iterable
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from AnnotationAgreementLib.source import Legend

_VALUE, _NAME, _COLOUR = range(3)


class LegendTable:
    def __init__(self, table: Any, on_change: Callable[[], object]) -> None:
        self._table, self._on_change = table, on_change
        self._legend: Legend | None = None
        self._labels: list[int] = []
        table.horizontalHeader().setSectionResizeMode(qt.QHeaderView.ResizeToContents)
        table.horizontalHeader().setSectionResizeMode(_NAME, qt.QHeaderView.Stretch)
        table.verticalHeader().setMinimumSectionSize(1)
        table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 4)
        table.cellChanged.connect(self._rename)
        table.cellClicked.connect(self._recolour)

    def show(self, legend: Legend, labels: Iterable[int]) -> None:
        self._legend, self._labels = legend, sorted(labels)
        self._table.blockSignals(True)
        self._table.rowCount = len(self._labels)
        for row, label in enumerate(self._labels):
            texts = (str(label), legend.name(label), "" if label else _("clear"))
            cells = [qt.QTableWidgetItem(text) for text in texts]
            if label:
                cells[_COLOUR].setBackground(qt.QBrush(qt.QColor(legend.hex_colour(label))))
            for column, cell in enumerate(cells):
                if column != _NAME:
                    cell.setFlags(qt.Qt.ItemIsEnabled)
                self._table.setItem(row, column, cell)
        self._table.blockSignals(False)

    def _rename(self, row: int, _column: int) -> None:
        assert self._legend
        self._legend.names[self._labels[row]] = self._table.item(row, _NAME).text().strip()
        self._on_change()

    def _recolour(self, row: int, column: int) -> None:
        legend, label = self._legend, self._labels[row]
        if legend is None or column != _COLOUR or label == 0:
            return
        now = qt.QColor(legend.hex_colour(label))
        colour = qt.QColorDialog.getColor(now, slicer.util.mainWindow(), _("The label's colour"))
        if colour.isValid():
            legend.colours[label] = colour.red(), colour.green(), colour.blue()
            self.show(legend, self._labels)
            self._on_change()
