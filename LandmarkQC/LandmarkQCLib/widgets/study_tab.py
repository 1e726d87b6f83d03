"""The Study tab: creates a blinded study from the open dataset, and exports one."""

import re
from collections.abc import Callable
from pathlib import Path

from slicer.i18n import tr as _

from annotationqc.desktop import dialogs
from annotationqc.desktop.forms import Message, load_form
from annotationqc.desktop.job import Job
from annotationqc.errors import InputError
from annotationqc.study.create import checked_raters
from annotationqc.study.key import COORDINATOR_FOLDER, KEY_FILE, RATERS_FOLDER, read_key


class StudyTab:
    def __init__(
        self, forms: Path, message: Message, job: Job, command_input: Callable[[], list[str]]
    ) -> None:
        self.widget, self.ui = load_form(forms / "LandmarkQCStudy.ui")
        self._message, self._job, self._command_input = message, job, command_input
        self.ui.everyBox.toggled.connect(self.ui.controlsBox.setDisabled)
        self.ui.createButton.clicked.connect(message.guarded(self._create))
        self.ui.exportButton.clicked.connect(message.guarded(self._export))

    def _create(self) -> None:
        ui = self.ui
        arguments = ["study", "create", *self._command_input()]
        names = re.split(";" if ";" in ui.ratersEdit.text else ",", ui.ratersEdit.text)
        if not (names := [name for name in names if name.strip()]):
            raise InputError(_("Enter the raters' names first."))
        arguments += ["--raters", *checked_raters(names)]
        arguments += ["--repeats", str(ui.repeatsBox.value / 100)]
        controls = ["--controls", str(ui.controlsBox.value)]
        arguments += ["--every-landmark"] if ui.everyBox.checked else controls
        arguments += [] if ui.copyBox.checked else ["--no-images"]
        if seed := ui.seedEdit.text.strip():
            if not seed.isdecimal():
                raise InputError(_("The seed is a whole number, or empty."))
            arguments += ["--seed", seed]
        if folder := dialogs.choose_folder(_("Empty folder for the new study")):
            self._job.start(
                _("Creating"), [*arguments, "--out", folder], lambda: self._created(folder)
            )

    def _created(self, folder: Path) -> None:
        key = read_key(folder / COORDINATOR_FOLDER / KEY_FILE)
        done = _(
            "Created a study of {count} landmarks. Send each rater their own folder from {raters}, "
            'and keep the "coordinator" folder to yourself.'
        ).format(count=len(key.landmarks), raters=folder / RATERS_FOLDER)
        self._message.info("\n".join([done, *key.notes]), folder)

    def _export(self) -> None:
        if folder := dialogs.choose_folder(_("The study's folder")):
            self._job.write_results(_("Exporting"), ["study", "export", folder], folder / "results")
