"""Each rater's order. It is drawn without knowing which landmarks are flagged."""

from collections.abc import Collection, Sequence
from random import Random

from annotationqc.study.key import Showing

_DRAWS = 20


def draw_order(cases: Sequence[str], repeated: Collection[int], random: Random) -> list[Showing]:
    """Show every landmark, then the `repeated` ones again; `cases` names each landmark's case.

    Both passes keep a case together. Of several draws, this is the one in which the repeat that
    comes soonest after its first showing comes latest.
    """

    def shuffled(landmarks: Collection[int]) -> list[int]:
        runs: dict[str, list[int]] = {}
        for landmark in sorted(landmarks):
            runs.setdefault(cases[landmark], []).append(landmark)
        in_order = random.sample(list(runs.values()), len(runs))
        return [landmark for run in in_order for landmark in random.sample(run, len(run))]

    def shortest_gap(order: list[int]) -> int:
        first = {landmark: place for place, landmark in enumerate(order[: len(cases)])}
        again = enumerate(order[len(cases) :], start=len(cases))
        return min((place - first[landmark] for place, landmark in again), default=0)

    draws = (shuffled(range(len(cases))) + shuffled(repeated) for _ in range(_DRAWS))
    order = max(draws, key=shortest_gap)
    return [
        Showing(opaque_id(random), landmark, repeat=place >= len(cases))
        for place, landmark in enumerate(order)
    ]


def opaque_id(random: Random) -> str:
    """Consonants only, so that it spells no word and no spreadsheet takes it for a number."""
    return "".join(random.choices("bcdfghjklmnpqrstvwxz", k=12))
