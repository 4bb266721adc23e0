"""State the conclusion of a comparison in plain words, no stronger than the evidence.

Throughout, `noun` is what to call one of those who played, such as "participant".
"""

import math
from collections.abc import Sequence

import pandas as pd

from analysis.comparison.extra_parts import INITIAL_VALUE, ExtraPart, Gain
from analysis.comparison.identifiability import Identifiability
from analysis.comparison.learning import RANDOM, Learning
from analysis.comparison.ranking import Comparison, Criterion
from analysis.comparison.verdict import BIC_PER_NAT
from analysis.fitting.cohort import MIN_GROUP
from analysis.models.candidate import Candidate
from analysis.models.selection import Selection

_CONVINCING_EXCEEDANCE = 0.95  # from here on, a model is called "very probably the most common"
_ROUNDS_TO_ONE = 0.995  # a higher probability would be printed as 1.00
# Longer lists are cut short or just counted, to keep a sentence readable.
_MAX_NAMED = 8
_MAX_NAMED_MODELS = 3
_BLIND_PLAYER = "a player who ignores the rewards and merely favours or repeats an option"


def state_finding(comparison: Comparison, learning: Learning, noun: str = "participant") -> list[str]:
    """Return the finding as sentences: a headline, and then those that qualify it."""
    if comparison.models == [RANDOM]:
        return ["No model of learning was fitted, so nothing is compared."]
    if not learning.in_the_group:
        return _describe_no_learning(learning, comparison.n_participants, noun)
    if len(comparison.models) == 1:
        return [
            f"Only {comparison.winner} was fitted, so nothing is compared.",
            f"It does fit better than {_BLIND_PLAYER}.",
        ]
    sentences = _describe_ranking(comparison, noun)
    if comparison.n_participants < MIN_GROUP:
        sentences.append(
            f"With fewer than {MIN_GROUP} {noun}s, this goes by BIC, and says nothing of people in general."
        )
    else:
        sentences += _describe_population(comparison)
        sentences += _describe_other_criterion(comparison)
    return sentences


def explain_starts(selection: Selection, comparison: Comparison, noun: str) -> list[str]:
    """Return what the starting value alone is worth, where `rl` is compared with models that start at mid.

    The list is empty if there is no such gap, or if `rl_mid` is not there to measure it.
    """
    rl_mid_names = [candidate.name for candidate in selection.candidates if candidate.model == "rl_mid"]
    if selection.unequal_starts is None or not rl_mid_names:
        return []
    rl, rivals_at_mid = selection.unequal_starts
    rl_mid = rl_mid_names[0]

    if len(rivals_at_mid) <= _MAX_NAMED_MODELS:
        rivals = join_names([candidate.name for candidate in rivals_at_mid])
    else:
        rivals = f"{len(rivals_at_mid)} other models"
    start = "starts" if len(rivals_at_mid) == 1 else "start"

    gaps = comparison.ranking.set_index("model")[comparison.gap]
    gain = gaps[rl.name] - gaps[rl_mid]
    gains = "gains" if gain >= 0 else "loses"
    return [
        f"{rl.name} starts its values at 0, as in the thesis, but {rivals} "
        f"{start} at the middle of the rewards, {rl.design.rewards.mid:g}. "
        f"{rl_mid} is {rl.name} with that start, which alone {gains} "
        f"{abs(gain):.1f} {_unit(comparison.criterion)} a {noun}. "
        f"So judge what they add against {rl_mid}, not against {rl.name}."
    ]


def explain_extra_part(part: ExtraPart, noun: str, criterion: Criterion) -> str:
    """Return text that says what a model gains over a nested one, and whether a wrong start could explain that."""
    subject = f"What {part.larger} adds to {part.smaller}"
    if part.parameters:
        subject += f" ({join_names(part.parameters)})"
    gain = _format_gain(part.gain, noun, criterion)
    if not part.gain.is_clear:
        return f"{subject} brings no clear gain: {gain}."
    if part.with_free_start is None:
        return f"{subject} gains {gain}."
    freed_gain = _format_gain(part.with_free_start, noun, criterion)
    when_freed = f"With {INITIAL_VALUE} free in both models the gain is {freed_gain}"
    if part.with_free_start.is_clear:
        return f"{subject} gains {gain}. {when_freed}, so a wrong start does not explain it."
    return f"{subject} gains {gain}, but do not claim it, since a wrong start could explain it. {when_freed}."


def explain_identifiability(model: str, identifiability: Identifiability, noun: str) -> list[str]:
    """Return sentences that name a model's poorly constrained parameters, and those that trade off; if it has any."""
    sentences = []
    if identifiability.unconstrained:
        names = join_names(identifiability.unconstrained, "or")
        sentences.append(f"In {model}, one {noun}'s choices do not pin down {names}.")
    if identifiability.trade_offs:
        pairs = [f"{first} against {second}" for first, second in identifiability.trade_offs[:_MAX_NAMED]]
        sentences.append(f"In {model}, these trade off, so read neither alone: {'; '.join(pairs)}.")
    return sentences


def name_uninformed(candidate: Candidate, fits: pd.DataFrame, noun: str) -> list[str]:
    """Return a sentence for each parameter that some participants' trials do not inform, from this model's `fits`."""
    sentences = []
    for name in candidate.learner.space.free_names:
        # The column lists names with spaces between them. A level's name may hold a space too, so it is not split.
        people = [row.participant for row in fits.itertuples() if f" {name} " in f" {row.uninformed} "]
        if people:
            sentences.append(
                f"In {candidate.name}, no trial informs {name} for {_name_people(people, noun)}, "
                "so that estimate is arbitrary."
            )
    return sentences


def name_unlike(model: str, fits: pd.DataFrame, noun: str) -> list[str]:
    """Return a sentence that names whoever is more likely than not to be unlike the rest, if anyone is.

    `fits` are this model's rows, with the columns of the evidence.
    """
    people = list(fits["participant"][fits["unlike_the_rest"] > 0.5])
    if not people:
        return []
    are = "is" if len(people) == 1 else "are"
    return [f"Under {model}, {_name_people(people, noun)} {are} probably unlike the rest."]


def join_names(names: Sequence[str], word: str = "and") -> str:
    """Return names as a list in prose, such as "a, b and c". `word` goes before the last."""
    if len(names) <= 1:
        return "".join(names)
    return f"{', '.join(names[:-1])} {word} {names[-1]}"


def _name_people(names: Sequence[str], noun: str) -> str:
    """Return text such as "participants p01 and p02". A long list ends with a count of the others."""
    if len(names) == 1:
        return f"{noun} {names[0]}"
    if len(names) > _MAX_NAMED:
        n_named = _MAX_NAMED - 1
        names = [*names[:n_named], f"{len(names) - n_named} others"]
    return f"{noun}s {join_names(names)}"


def _name_cohort(n_participants: int, noun: str) -> str:
    return f"this {noun}" if n_participants == 1 else f"these {n_participants} {noun}s"


def _unit(criterion: Criterion) -> str:
    return "BIC points" if criterion == "bic" else "nats"


def _format_gain(gain: Gain, noun: str, criterion: Criterion) -> str:
    """Return text such as "1.20 nats a participant (95% interval 0.40 to 2.00)", in the criterion's units."""
    scale = BIC_PER_NAT if criterion == "bic" else 1
    text = f"{scale * gain.mean:z.2f} {_unit(criterion)} a {noun}"
    if math.isfinite(gain.low):
        text += f" (95% interval {scale * gain.low:z.2f} to {scale * gain.high:z.2f})"
    return text.replace("-", "−")


def _describe_no_learning(learning: Learning, n_participants: int, noun: str) -> list[str]:
    """Return the finding for a cohort in which no model of learning is supported."""
    rival = "it does with the rewards shuffled" if learning.only_mimics_a_habit else _BLIND_PLAYER
    reason = f"For {_name_cohort(n_participants, noun)}, the best does not fit clearly better than {rival}."
    if learning.n_learners and n_participants > 1:
        return [
            "No model of learning is supported for the group as a whole.",
            reason,
            f"Taken one by one, {learning.n_learners} of them do fit some learner clearly better.",
        ]
    return ["No model of learning is supported.", reason]


def _describe_ranking(comparison: Comparison, noun: str) -> list[str]:
    """Return sentences that name the winner, and say which rivals it beats."""
    winner = comparison.winner
    cohort = _name_cohort(comparison.n_participants, noun)
    if comparison.not_separated:
        lead = "the lowest BIC" if comparison.criterion == "bic" else "the most evidence"
        rivals = join_names(comparison.not_separated)
        sentences = [f"{winner} has {lead}, but these data cannot separate it from {rivals}."]
        if comparison.beaten:
            sentences.append(f"It does fit {cohort} better than {join_names(comparison.beaten)}.")
    else:
        sentences = [f"{winner} fits {cohort} best, of the {len(comparison.models)} models tried."]
        if comparison.beaten:
            sentences.append(_describe_nearest_rival(comparison, noun))

    if supersets := comparison.adds_nothing:
        contain = "contains" if len(supersets) == 1 else "contain"
        add = "adds" if len(supersets) == 1 else "add"
        sentences.append(
            f"{join_names(supersets)} {contain} {winner} as a special case, and {add} nothing here."
        )
    return sentences


def _describe_nearest_rival(comparison: Comparison, noun: str) -> str:
    """Return a sentence that says how far the best of the beaten models trails."""
    rival = comparison.beaten[0]
    gap = comparison.ranking.set_index("model")[comparison.gap][rival]
    nearest = "nearest other" if comparison.adds_nothing else "nearest"
    unit = "BIC points" if comparison.criterion == "bic" else "nats of evidence"
    each = f" a {noun}" if comparison.n_participants > 1 else ""
    return f"Its {nearest} rival, {rival}, trails by {gap:.1f} {unit}{each}."


def _describe_population(comparison: Comparison) -> list[str]:
    """Return sentences that say for how many people the first model is the best, and which is the most common."""
    ranking = comparison.ranking.set_index("model").drop(list(comparison.not_counted))
    if len(ranking) == 1:
        return []
    first = ranking.index[0]
    commonest = ranking["protected_exceedance"].idxmax()
    exceedance = ranking["protected_exceedance"][commonest]
    probability = "> .99" if exceedance > _ROUNDS_TO_ONE else f"{exceedance:.2f}".lstrip("0")
    figure = f"protected exceedance probability {probability}"

    text = f"{first} is the best model for {ranking['best_for'][first]} of them"
    if exceedance < _CONVINCING_EXCEEDANCE:
        text += (
            f". Which model is the most common in the population stays open ({commonest} leads: {figure})."
        )
    elif commonest == first:
        text += f", and very probably the most common in the population ({figure})."
    else:
        text += (
            f", yet {commonest} is very probably the most common ({figure}): "
            "people may differ in how they learn."
        )
    if not comparison.not_counted:
        return [text]

    if len(comparison.not_counted) == 1:
        reason = "gains nothing on a model that it contains"
    else:
        reason = "gain nothing on models that they contain"
    return [text, f"That count leaves out {join_names(comparison.not_counted)}, which {reason}."]


def _describe_other_criterion(comparison: Comparison) -> list[str]:
    """Return a sentence if BIC had to stand in for the evidence, or if the two put different models first."""
    if comparison.why_bic:
        return [f"This goes by BIC, since {comparison.why_bic}."]
    if comparison.criterion == "bic":
        best_by_evidence = comparison.best_by("evidence")
        if best_by_evidence in (None, comparison.winner):
            return []
        return [f"This goes by BIC. Held-out evidence would put {best_by_evidence} first."]
    best_by_bic = comparison.best_by("bic")
    if best_by_bic == comparison.winner:
        return []
    return [f"BIC, which charges each person in full for every parameter, would put {best_by_bic} first."]
