"""The settings of a session's procedure: its quiz and its pay."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from schedules.spec.section import Name, Section, Text


class Question(Section):
    """A multiple-choice question of the quiz. A wrong answer brings back the instruction page that `page` names."""

    page: Name
    question: Text
    right: Text
    wrong: Annotated[tuple[Text, ...], Field(min_length=1, max_length=3)]

    @model_validator(mode="after")
    def _has_distinct_answers(self) -> Self:
        answers: list[tuple[str, str]] = []  # each with its language
        for text in (self.right, *self.wrong):
            answers += text.items()
        if len(set(answers)) < len(answers):
            raise ValueError("wrong: each answer must be different")
        return self


class Payment(Section):
    """What a participant is paid for a session. The amounts are in `currency`, and not in reward units.

    Attributes
    ----------
    currency
        The sign or word that is shown with an amount.
    base
        The amount for taking part.
    block_bonus
        The most that each block can add.
    final_bonus
        The most that can be added at the end, for the mean reward of trials drawn at random.
    final_draws
        The number of those trials.
    round_up_to
        The total is rounded up to a multiple of this.
    """

    currency: Annotated[str, Field(max_length=30)] = "€"
    base: NonNegativeFloat = 0.0
    block_bonus: NonNegativeFloat = 0.0
    final_bonus: NonNegativeFloat = 0.0
    final_draws: PositiveInt = 20
    round_up_to: PositiveFloat = 0.1


class OtherParticipant(Section):
    """A made-up rival whose score is shown at the breaks. This is a deception, which the debriefing tells.

    `lead` is the least and the most by which the rival's mean reward in a block should be ahead, in reward units.
    """

    shown: bool = False
    lead: tuple[PositiveFloat, PositiveFloat] = (1.0, 3.0)

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.lead[0] > self.lead[1]:
            raise ValueError("lead: give the smaller number first")
        return self
