"""How screening's flags were made, in sentences for a paper's methods."""

from collections.abc import Sequence

from annotationqc.landmarks.screening.judging import LIKELY_SCORE, UNSURE_SCORE
from annotationqc.landmarks.screening.summary import resampled, share_flagged
from annotationqc.landmarks.screening.verdicts import CaseResult
from annotationqc.version import __version__
from annotationqc.wording import counted


def how_flags_were_made(results: Sequence[CaseResult]) -> str:
    """Only the steps that these results went through."""
    sentences = [
        "After rigid motion was removed, each landmark's position in the moving image was "
        "predicted from the other landmarks of its case by robust leave-one-out kriging, and its "
        "miss was scored in standard deviations."
    ]
    if any(result.dataset_scale is not None for result in results):
        sentences.append("Cases with few landmarks shared a scale.")
    if any(result.landmark_scales for result in results):
        sentences.append(
            "Named landmarks that missed widely across cases were judged on scales of their own."
        )
    sentences.append(
        f"A landmark was flagged as likely wrong from a score of {LIKELY_SCORE:g}, and as unsure "
        f"from {UNSURE_SCORE:g} or if it stood out in the case's variogram cloud, unless rounding "
        "to voxels explained it."
    )
    if used := sum(any(found.images for found in result.landmarks) for result in results):
        sentences.append(
            f"In {counted(used, 'case')}, the patch around each fixed point was also correlated "
            "with the moving image, by shading and by the direction of edges. Where patches were "
            "informative, that similarity was combined with the prediction, with more weight the "
            "more alike the images were. The same thresholds were applied to the combined score, "
            "and flags from the coordinates were cleared if closely alike images matched at the "
            "marked position."
        )
    if changed := sum("category" in f.overridden for r in results for f in r.landmarks):
        sentences.append(f"A curator then set the category of {counted(changed, 'landmark')}.")
    return " ".join(sentences)


def methods_paragraph(results: Sequence[CaseResult], cleaned: bool) -> str:
    pairs = counted(sum(len(result.landmarks) for result in results), "landmark pair")
    sentences = [
        f"We screened {pairs} in {counted(len(results), 'case')} with AnnotationQC {__version__}.",
        how_flags_were_made(results),
    ]
    if not share_flagged(results).reason:
        sentences.append(
            "The 95% interval of the share flagged is from a jackknife that left out one of the "
            f"{resampled(results)} at a time."
        )
    if cleaned:
        sentences.append("A landmark was dropped or corrected only where a person confirmed it.")
    return " ".join(sentences)
