"""Which two volumes a case is shown on: the user's own, or a choice of its files (FLAIR or T1)."""

from collections.abc import Callable, Sequence
from typing import Any

import slicer

from annotationqc.landmarks.pairs import Case, TitledImage
from annotationqc.scene.nodes import Node
from LandmarkQCLib.scene.images import LoadedImages


class ImageChoice:
    def __init__(self, boxes: Sequence[Any], on_choice: Callable[..., object]) -> None:
        self._boxes = boxes
        self._loaded = LoadedImages(slicer.mrmlScene)
        self._on_offer: Sequence[Sequence[TitledImage]] = ((), ())
        self.picked: Sequence[Node | None] | None = None
        self.volumes: Sequence[Node | None] = (None, None)
        self.titles: Sequence[str] = ("", "")
        for box in boxes:
            box.connect("activated(int)", on_choice)

    def load(self, case: Case, picked: Sequence[Node | None] | None) -> None:
        """Keeps to the kind of image last chosen. If a file cannot be read, nothing changes."""
        on_offer = case.fixed_images, case.moving_images
        self._take(on_offer, (case.fixed_title, case.moving_title), picked)

    def reload(self) -> None:
        try:
            self._take(self._on_offer, self.titles, self.picked)
        finally:
            self._fill_boxes()

    def clear(self) -> None:
        self._take(((), ()), ("", ""), None)

    def both_in_scene(self) -> bool:
        return all(volume and slicer.mrmlScene.IsNodePresent(volume) for volume in self.volumes)

    def _take(
        self,
        on_offer: Sequence[Sequence[TitledImage]],
        titles: Sequence[str],
        picked: Sequence[Node | None] | None,
    ) -> None:
        chosen = [
            min(images, key=lambda image: image.title != box.currentText, default=None)
            for images, box in zip(on_offer, self._boxes, strict=True)
        ]
        titles = [
            image.title if image else title for image, title in zip(chosen, titles, strict=True)
        ]
        loaded = self._loaded.load([image.path if image else None for image in chosen], titles)
        self._on_offer, self.picked = on_offer, picked
        self.volumes, self.titles = picked or loaded, titles
        self._fill_boxes()

    def _fill_boxes(self) -> None:
        for box, images, title in zip(self._boxes, self._on_offer, self.titles, strict=True):
            box.clear()
            box.addItems([image.title for image in images] or [title])
            box.setCurrentText(title)
            box.enabled = len(images) > 1
