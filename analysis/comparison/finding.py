"""The conclusion in plain words, no stronger than the evidence."""

from collections.abc import Sequence

from analysis.comparison.learning import RANDOM, Learning
from analysis.comparison.ranking import Comparison
from analysis.comparison.verdict import MIN_GROUP

_CONVINCING = 0.95


def state_finding(comparison: Comparison, learning: Learning) -> list[str]:
    """A headline, and sentences that qualify it."""
    winner, n = comparison.winner, comparison.n_participants
    whom = "this participant" if n == 1 else f"these {n} participants"
    blind = "a player who ignores the rewards and merely favours or repeats an option"
    if comparison.models == [RANDOM]:
        return ["No model of learning was fitted, so nothing is compared."]
    if not learning.in_the_group:
        sentences = [
            f"No model of learning is supported{' for the group as a whole' * bool(learning.n_learners and n > 1)}.",
            f"For {whom}, the best does not fit clearly better than {blind}.",
        ]
        if learning.n_learners and n > 1:
            sentences.append(
                f"Taken one by one, {learning.n_learners} of them do fit some learner clearly better."
            )
        return sentences
    if len(comparison.models) == 1:
        return [f"Only {winner} was fitted, so nothing is compared.", f"It does fit better than {blind}."]

    if rivals := comparison.not_separated:
        sentences = [f"{winner} has the lowest BIC, but these data cannot separate it from {join(rivals)}."]
        if comparison.beaten:
            sentences.append(f"It does fit {whom} better than {join(comparison.beaten)}.")
    else:
        runner_up = comparison.ranking.iloc[1]
        sentences = [
            f"{winner} fits {whom} best, of the {len(comparison.models)} models tried.",
            f"Its nearest rival, {runner_up['model']}, trails by {runner_up['delta_bic']:.1f} BIC points"
            + (" a participant." if n > 1 else "."),
        ]
    if n < MIN_GROUP:
        return [
            *sentences,
            f"With fewer than {MIN_GROUP} participants, this says nothing of people in general.",
        ]
    return [*sentences, _population(comparison)]


def join(names: Sequence[str], word: str = "and") -> str:
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if len(names) > 1 else "".join(names)


def _population(comparison: Comparison) -> str:
    ranking = comparison.ranking.set_index("model")
    leader = ranking["protected_exceedance"].idxmax()
    chance = ranking["protected_exceedance"][leader]
    figure = f"protected exceedance probability {'> .99' if chance > 0.995 else f'{chance:.2f}'.lstrip('0')}"
    counted = f"{comparison.winner} is the best model for {ranking['best_for'][comparison.winner]} of them"
    if chance < _CONVINCING:
        return f"{counted}. Which model is the most common in the population stays open ({leader} leads: {figure})."
    if leader == comparison.winner:
        return f"{counted}, and very probably the most common in the population ({figure})."
    return f"{counted}, yet {leader} is very probably the most common ({figure}): people may differ in how they learn."
