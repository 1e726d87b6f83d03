"""What every column of a study's export means. RATER stands for each rater's name."""

_LANDMARK = {
    "patient": "The patient, where known. Intervals resample patients, or else cases.",
    "case": "The pair of images.",
    "item": "The landmark's 1-based position in its file.",
    "label": "The landmark's label in its file.",
    "group": "likely or unsure (flagged), control, or unscored (in a case too small to screen).",
    "kind": "global or local, for a flagged landmark.",
    "score": "The screening score; higher is more suspect.",
    "overridden": "true if a curator, not screening, set the landmark's category.",
    "case_flagged": "true if any landmark of the case is flagged.",
    "sampling_probability": "The landmark's chance of being drawn. Weight by its inverse.",
    **{
        f"{side}_{axis}": f"The point in the {side} image, as it was shown: {axis.upper()}, in RAS."
        for side in ("fixed", "moving")
        for axis in "ras"
    },
    "item_hash": "SHA-256 of the two points as they were rated.",
    "source_changed": "true if the case's landmark files have changed since the study was made.",
}
_INTERVAL = {
    "low": "Lower end of the 95% interval.",
    "high": "Upper end of the 95% interval.",
    "reason": "Why the value or its interval is empty.",
}
_GROUP = (
    "likely, unsure, flagged (both), control, control_in_flagged_case, control_in_unflagged_case, "
    "control_weighted (by inverse sampling probability) or unscored. Repeats are not counted."
)
_RATING = "1 poor, 2 questionable, 3 acceptable, 4 good; empty if none was given."

MEANINGS = {
    "ratings.csv": {
        **_LANDMARK,
        "rater": "Who rated. A row is their last answer to one showing; unrated ones have none.",
        "rating": _RATING,
        "status": "rated or cannot_assess.",
        "blinded": "Always true in a study.",
        "repeat_of": "For a hidden repeat, the item that it shows again. Leave these rows out of "
        "means.",
        "comment": "The rater's words. A leading ' was added to text that starts with = + - or @.",
        "time": "When the answer was saved, in UTC (ISO 8601).",
        "seconds": "Time spent on this showing, over all visits that ended in an answer.",
        "corrected_r": "Where the rater says that the point should be: R, in RAS.",
        "corrected_a": "The same, A.",
        "corrected_s": "The same, S.",
        "corrected_in": "The image of the corrected position: fixed or moving.",
        "subject": "Always landmark in a study.",
        "study": "The study's ID.",
        "shown_as": "The opaque ID in the rater's folder.",
        "position": "The showing's 1-based place in the rater's order.",
        "changes": "How often the rater answered again.",
    },
    "ratings_wide.csv": {
        "landmark": "Case and item together. One row for each landmark of the study.",
        **_LANDMARK,
        "mean_rating": "The mean of its ratings at the first showing.",
        "spread": "The highest minus the lowest of them, where there are at least two.",
        "rating_RATER": f"At the first showing: {_RATING}",
        "status_RATER": "At the first showing: rated, cannot_assess or unrated.",
        "repeat_RATER": "The rating at the hidden repeat, if any.",
    },
    "groups.csv": {
        "group": _GROUP,
        "landmarks": "Landmarks with at least one rating.",
        "patients": "Patients that these belong to.",
        "ratings": "Ratings of these landmarks.",
        "cannot_assess": "Answers of 'cannot assess', which count in no statistic.",
        "mean": "The mean of the ratings.",
        **_INTERVAL,
        "difference": "For a flagged group, its mean minus that of the controls.",
        **{f"difference_{name}": f"For the difference: {text}" for name, text in _INTERVAL.items()},
    },
    "distribution.csv": {
        "group": _GROUP,
        "rating": _RATING,
        "count": "How often it was given.",
        "share": "Its share of the group's ratings, from 0 to 1.",
        **_INTERVAL,
    },
    "statistics.csv": {
        "statistic": "raw_agreement, cohen_kappa, fleiss_kappa, gwet_ac, krippendorff_alpha, or "
        "Shrout and Fleiss' icc_1_1 to icc_3_k.",
        "weighting": "none, linear or quadratic; for alpha none, ordinal, interval or ratio.",
        "a": "The first rater of a pair; empty for all raters together.",
        "b": "The second. Where it is the same as a, first showings are compared with repeats.",
        "n": "Landmarks with at least two ratings to compare.",
        "value": "The coefficient.",
        **_INTERVAL,
    },
}
