"""Multi-label STAPLE on a vote table, with the model and stopping rule of SimpleITK's filter."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotationqc.agreement.consensus.staple_cells import Floats
from annotationqc.agreement.consensus.staple_fits import MAX_ITERATIONS, StapleFits
from annotationqc.agreement.consensus.vote_table import Labels, VoteTable
from annotationqc.agreement.consensus.voting import Consensus, vote

_CONFUSION = np.dtype([("rater", "u2"), ("true", "u2"), ("given", "u2"), ("probability", "f8")])


@dataclass(frozen=True, eq=False)
class Staple:
    """What STAPLE estimated.

    Attributes:
        table: The votes.
        classes: The label values that occur, in rising order.
        priors: Each class's share of all votes.
        confusions: `[r, given, true]` is the probability that rater `r` gives `classes[given]`
            to a pixel that is truly `classes[true]`.
        iterations: How many it took.
        converged: Whether it settled within the limit.
        confined: Whether pixels that nobody annotated took no part.
        undecided: Whether there were only two raters, of whom neither can be preferred.
    """

    table: VoteTable
    classes: Labels
    priors: Floats
    confusions: Floats
    iterations: int
    converged: bool
    confined: bool
    undecided: bool
    _consensus: Consensus

    @property
    def labels(self) -> Labels:
        """The same as `classes`. Each combination's label is in `consensus().winners`."""
        return self.classes

    def probabilities(self) -> Floats:
        """(classes, combinations). Where the estimates rule out every label, the votes' shares."""
        votes = self.table.votes
        with np.errstate(divide="ignore"):
            logs = np.repeat(np.log(self.priors)[:, None], votes.shape[1], axis=1)
            for confusion, given in zip(self.confusions, votes, strict=True):
                logs += np.log(confusion.T)[:, np.searchsorted(self.classes, given)]
        best = logs.max(axis=0)
        by_vote = np.isinf(best) | (~votes.any(axis=0) & self.confined) | self.undecided
        chances = np.exp(logs - np.where(np.isinf(best), 0, best))
        chances[:, by_vote] = (votes[:, None, by_vote] == self.classes[:, None]).sum(axis=0)
        return chances / chances.sum(axis=0)

    def consensus(self) -> Consensus:
        """The likeliest label. A tie goes to the lowest of the tied labels."""
        return self._consensus


def listed_confusions(classes: Labels, confusions: Floats) -> NDArray[np.void]:
    """`Staple.confusions` without its zeros, which are most of it where labels are many."""
    raters, true, given = np.nonzero(confusions.transpose(0, 2, 1))
    listed = np.empty(len(raters), _CONFUSION)
    listed["rater"], listed["true"], listed["given"] = raters, classes[true], classes[given]
    listed["probability"] = confusions[raters, given, true]
    return listed


def staple(
    table: VoteTable,
    *,
    confined: bool = False,
    like_simpleitk: bool = False,
    max_iterations: int = MAX_ITERATIONS,
) -> Staple:
    """Estimate each rater's reliability, and from that the likeliest labels.

    Two raters give nothing to estimate it from: where they differ, the result is a tie.

    Args:
        table: The raters' votes, as in `PixelIndex.table`.
        confined: Use only the pixels to which someone gave a label above 0.
        like_simpleitk: Start as SimpleITK 2.5 does, to get its pixels, also for two raters. That
            start miscounts tied pixels, so the result depends on how the labels are numbered.
        max_iterations: When to give up.

    Returns:
        The estimates, whose `consensus()` is like a vote.
    """
    fits = StapleFits(table, confined, like_simpleitk)
    labels, undecided = fits.labels, len(table.raters) == 2 and not like_simpleitk
    [fit] = fits.fit([None], 0 if undecided else max_iterations)
    estimates = fit.cells.matrices(fit.probabilities)
    priors, confusions = estimates[-1, 0], estimates[:-1]
    consensus = vote(table) if undecided else fit.consensus
    if undecided:
        # The start holds P(true | given), with each voter counting by half. Turn it round.
        counts = table.counts * (table.votes.any(axis=0) | (not confined) | (len(labels) == 1))
        for confusion, given in zip(confusions, table.votes, strict=True):
            confusion *= np.bincount(np.searchsorted(labels, given), counts, len(labels))[:, None]
            confusion /= np.maximum(confusion.sum(axis=0), np.finfo(float).tiny)
    outcome = consensus.iterations, consensus.converged
    return Staple(table, labels, priors, confusions, *outcome, confined, undecided, consensus)
