"""Slicer's entry to AnnotationAgreement. The work is in its Lib, imported on first use."""

from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

RESOURCES = Path(__file__).parent / "Resources"


def open_panel() -> Any:
    slicer.util.selectModule("AnnotationAgreement")
    return slicer.util.getModuleWidget("AnnotationAgreement").panel


class AnnotationAgreement(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = _("AnnotationAgreement")
        parent.categories = [translate("qSlicerAbstractCoreModule", "AnnotationQC")]
        parent.dependencies = ["Plots", "SampleData", "Segmentations"]
        parent.contributors = ["The AnnotationQC developers"]
        parent.helpText = _(
            "Shows where experts' segmentations differ, measures their agreement, and finds "
            "mistakes in their maps. Open a folder with a subfolder for each rater, then press "
            "Analyse. For research, not diagnosis."
        )
        parent.acknowledgementText = _(
            "The method follows Foucart, Debeir and Decaestecker, SIPAIM 2021, "
            "doi:10.1117/12.2604307."
        )
        slicer.app.connect("startupCompleted()", self.register_sample)

    def register_sample(self) -> None:
        import SampleData

        SampleData.SampleDataLogic.registerCustomSampleDataSource(
            category="AnnotationQC",
            sampleName="Synthetic Gleason cohort",
            uris=[],
            fileNames=[],
            customDownloader=lambda source: open_panel().opener.load_sample(),
            thumbnailFileName=str(RESOURCES / "Icons" / "AnnotationAgreement.png"),
        )


class AnnotationAgreementWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        super().setup()
        from AnnotationAgreementLib.widgets.panel import Panel

        self.panel = Panel(RESOURCES / "UI")
        self.layout.addWidget(self.panel.widget, 1)
        if self.parent.isEntered:  # after a reload
            self.enter()

    def enter(self) -> None:
        self.panel.enter()

    def exit(self) -> None:
        self.panel.exit()

    def cleanup(self) -> None:
        self.panel.close()

    def onReload(self) -> None:
        from annotationqc.desktop.reloading import forget_package

        forget_package("AnnotationAgreementLib")
        super().onReload()


class AnnotationAgreementTest(ScriptedLoadableModuleTest):
    def runTest(self) -> None:
        from AnnotationAgreementLib.widgets.self_test import check_sample

        check_sample(self, open_panel())
        self.delayDisplay(_("Test passed"))
