"""What "Reload and Test" checks: the sample, from its files through the command to the views."""

import time
from typing import Any
from unittest import TestCase

import numpy as np
import slicer
from PIL import Image

from annotationqc.agreement.settings import PIXELS
from annotationqc.samples.gleason import OUTLIER, UNCLOSED


def check_sample(test: TestCase, panel: Any) -> None:
    panel.ui.blindBox.checked = False
    panel.cases.ui.modeBox.currentIndex = 0
    panel.opener.load_sample()
    while panel.job.running:
        slicer.app.processEvents()
        time.sleep(0.02)
    review = panel.review
    test.assertIsNotNone(review, panel.message.text)
    analysis = review.analysis
    means = {rater: analysis.rater_mean(rater, PIXELS).value for rater in analysis.raters}
    test.assertEqual(min(means, key=means.__getitem__), OUTLIER)
    test.assertEqual([(finding.case, finding.rater) for finding in analysis.findings], [UNCLOSED])

    files = review.source.cohort.case(review.case_name).files
    for rater, view in zip(review.maps, panel.display.views.widgets, strict=False):
        shown = view.sliceLogic().GetLabelLayer().GetVolumeNode()
        with Image.open(files[rater]) as picture:
            stored = np.asarray(picture)
        test.assertTrue(np.array_equal(slicer.util.arrayFromVolume(shown)[0], stored))
