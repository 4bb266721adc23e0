"""The rules that a task's settings must keep together. Each names the key that breaks it.

Those that only show when a session is worked out, such as episodes that cannot add up, are met in `planner`.
"""

import numpy as np

from schedules.spec.distributions import MEAN_TIE
from schedules.spec.parts import Controls
from schedules.spec.phases import Phase, Segment, by_game, phases_in
from schedules.spec.planner import Planner
from schedules.spec.presentation import MAX_PATTERNS, MISS, PLACES, SHAPES
from schedules.spec.settings import Settings

# These shape a drawn schedule, so a task that plays a lab's own table cannot have them.
_DESIGN_SETTINGS = ("parts", "forced", "limited", "training", "until", "games")


def check_rules(task: Settings) -> None:
    """Raise a ValueError for the first rule that the task breaks."""
    _check_symbols(task)
    _check_pictures(task)
    _check_answering(task)
    _check_rating(task)
    _check_lengths(task)
    _check_order(task)
    _check_stakes(task)
    _check_misses(task)
    if task.generator == "own":
        _check_task_without_design(task)
        return

    planner = Planner(task)
    sessions = [planner.session(kind) for kind in task.prime_kinds or [""]]
    training = phases_in(planner.training())
    if unused := planner.unused_keys():
        raise ValueError(f"{unused[0]}: no trial would use it; remove it, or check 'generator'")
    phases = list(training)
    for segments in sessions:
        phases += phases_in(segments)
    _check_payment(task, phases)
    _check_outcomes(task, phases)
    _check_segments(task, sessions[0])
    _check_pattern_count(task, sessions[0], training)


def _check_symbols(task: Settings) -> None:
    """Symbols, cues, sets and parts need distinct names, and where there are sets, every symbol must be in one."""
    if len(set(task.symbols)) != len(task.symbols):
        raise ValueError("symbols: each must be different")
    in_sets: set[str] = set()
    for name, symbol_set in task.sets.items():
        if len(set(symbol_set.symbols) & set(task.symbols)) < len(symbol_set.symbols):
            raise ValueError(f"sets.{name}.symbols: name each once, from the task's symbols")
        if symbol_set.cue in task.symbols:
            raise ValueError(f"sets.{name}.cue: '{symbol_set.cue}' is a symbol already, so choose another")
        in_sets.update(symbol_set.symbols)
    if task.sets and (left_out := [symbol for symbol in task.symbols if symbol not in in_sets]):
        raise ValueError(f"symbols: '{left_out[0]}' is in no set")
    part_labels = {part.label for part in task.parts}
    for key, names in (("sets", set(task.sets)), ("parts", part_labels)):
        # A log's labels are read without regard to letter case or leading zeros.
        if len({name.lower().lstrip("0") for name in names}) < len(names):
            raise ValueError(f"{key}: names must differ in more than letter case or leading zeros")
    if task.fixed_places and task.controls.longest_run != Controls().longest_run:
        raise ValueError("controls.longest_run: it has no effect with fixed_places")


def _check_pictures(task: Settings) -> None:
    """Every symbol and cue needs a shape, an image or a pattern, and each setting for those must have an effect."""
    presentation = task.presentation
    names = {f"symbols.{number}": symbol for number, symbol in enumerate(task.symbols, 1)}
    for set_name, symbol_set in task.sets.items():
        if symbol_set.cue:
            names[f"sets.{set_name}.cue"] = symbol_set.cue
    for key, name in names.items():
        if name not in (*SHAPES, *presentation.images) and not presentation.drawn:
            raise ValueError(
                f"{key}: '{name}' needs a file in presentation.images, or 'drawn: true' in presentation; "
                f"or else choose from {', '.join(SHAPES)}"
            )
    for key in ("images", "colours"):
        if set(getattr(presentation, key)) - set(names.values()):
            raise ValueError(f"presentation.{key}: name each once, from the task's symbols and cues")
    if presentation.drawn and not any(map(presentation.is_drawn, names.values())):
        raise ValueError("presentation.drawn: every symbol is a shape or has an image; give others new names")
    if presentation.fresh and not presentation.drawn:
        raise ValueError("presentation.fresh: only drawn symbols can be new in each game; add 'drawn: true'")


def _check_answering(task: Settings) -> None:
    """There must be a mouse or a usable key for each place, and the dialog may not repeat its fixed fields."""
    if task.mouse and task.keys:
        raise ValueError("keys: the mouse takes their place, so remove one or the other")
    if not task.mouse and len(task.keys) < 2:
        raise ValueError("keys: give one for each place, from left to right; or else 'mouse: true'")
    if task.generator != "own" or task.sets:
        if task.largest_set_size > max(PLACES):
            raise ValueError(f"symbols: at most {max(PLACES)} are shown at a time; put more into sets")
        if len(task.places) != task.largest_set_size:
            raise ValueError(f"keys: give {task.largest_set_size} different keys, from left to right")
    for name, keys in {"keys": task.keys, "rating_keys": task.rating_keys}.items():
        labels = [key.lower() for key in keys]
        if len(set(labels)) < len(labels):
            raise ValueError(f"{name}: each must be different")
        if "p" in labels:
            raise ValueError(f"{name}: P pauses the session, so choose another")
    if taken := sorted(task.dialog.keys() & {"participant", "session", "language"}):
        raise ValueError(f"dialog.{taken[0]}: it is always asked, so leave it out")


def _check_rating(task: Settings) -> None:
    """A confidence rating needs both its levels and its time."""
    if task.mouse and task.rating_keys:
        raise ValueError("rating_keys: with the mouse, give the number of rating_levels in their place")
    if task.rating_levels and not task.mouse:
        raise ValueError("rating_levels: without the mouse, give rating_keys in their place")
    if task.n_rating_levels == 1 or bool(task.n_rating_levels) != bool(task.timing.rating):
        key, things = ("rating_levels", "levels") if task.mouse else ("rating_keys", "keys")
        raise ValueError(f"{key}: a rating needs two {things} or more, and its seconds in timing.rating")


def _check_lengths(task: Settings) -> None:
    """Blocks, parts, the prime and the payment must fit the session's trials and each other."""
    if task.blocks > task.trials:
        raise ValueError(f"blocks: {task.blocks} is more than the {task.trials} trials")
    if (len(task.block_sizes), sum(task.block_sizes)) != (task.blocks, task.trials):
        raise ValueError(f"block_trials: give {task.blocks} numbers that add up to {task.trials}")
    if task.parts and (total := sum(part.trials for part in task.parts)) != task.trials:
        raise ValueError(f"trials: the parts add up to {total}, not to {task.trials}")
    if task.payment.final_bonus and task.payment.final_draws > task.trials:
        raise ValueError(f"payment.final_draws: more than the {task.trials} trials")
    if task.other_participant.shown and not task.payment.block_bonus:
        raise ValueError("other_participant.shown: it appears with the bonus, but payment.block_bonus is 0")
    if task.prime:
        if task.parts or task.sets or task.generator != "reversals" or not task.episodes:
            raise ValueError("prime: needs reversals with their episodes, and neither parts nor sets")
        if task.until or task.games:
            raise ValueError("prime: it cannot go with 'until' or 'games'")
        if task.prime.trials >= task.trials or task.prime.episodes >= task.episodes.count:
            raise ValueError("prime: its trials and episodes count toward the session's, so must be fewer")


def _check_order(task: Settings) -> None:
    """Parts can change places only if each has its own label, and any transfer comes last."""
    if task.order == "listed":
        return
    is_transfer = [part.transfer for part in task.parts]
    if is_transfer.count(False) < 2:
        raise ValueError("order: it needs two parts or more, besides any transfer")
    if is_transfer != sorted(is_transfer):
        raise ValueError("order: a transfer keeps its place, so it must come after every other part")
    if len({part.label for part in task.parts}) < len(task.parts):
        raise ValueError("order: each part needs a label of its own, by which the log tells the order")


def _check_stakes(task: Settings) -> None:
    if task.stakes is None:
        return
    if task.stakes.min <= 0:
        raise ValueError("stakes.min: must be more than 0, or an outcome would not tell its reward")
    for key, outcome in task.presentation.outcomes.items():
        if outcome.picture and key != MISS:
            raise ValueError(f"presentation.outcomes.{key}.picture: it would hide what the stake earned")


def _check_misses(task: Settings) -> None:
    """Settings about misses need a deadline."""
    if task.timing.response is not None:
        return
    about_misses = {
        "presentation.miss_words": task.presentation.miss_words,
        "presentation.outcomes.miss": MISS in task.presentation.outcomes,
        "pause_after_misses": task.pause_after_misses != Settings.model_fields["pause_after_misses"].default,
    }
    for key, is_given in about_misses.items():
        if is_given:
            raise ValueError(
                f"{key}: no trial is missed without a deadline; add timing.response, or remove it"
            )


def _check_task_without_design(task: Settings) -> None:
    """A task that only plays a lab's own tables may have no setting that needs a drawn schedule."""
    if given := [key for key in _DESIGN_SETTINGS if getattr(task, key)]:
        raise ValueError(f"{given[0]}: nothing is drawn for this task, so put it into your table")
    if task.presentation.fresh:
        raise ValueError("presentation.fresh: it needs 'games', which a table of your own cannot have")
    for name, symbol_set in task.sets.items():
        if given := [key for key in ("cue", "until", "games") if getattr(symbol_set, key)]:
            raise ValueError(f"sets.{name}.{given[0]}: a table of your own cannot have it")


def _check_payment(task: Settings, phases: list[Phase]) -> None:
    """A block bonus needs a best way to play, and blocks that no criterion cuts short."""
    if not task.payment.block_bonus:
        return
    main = [phase for phase in phases if phase.name == "main"]
    if not task.stakes and all(not phase.drift and np.ptp(phase.means) < MEAN_TIE for phase in main):
        raise ValueError("payment.block_bonus: must be 0 where no distribution pays more than chance")
    if any(phase.until for phase in main):
        raise ValueError("payment.block_bonus: must be 0 with 'until', or good play would skip paid blocks")


def _check_outcomes(task: Settings, phases: list[Phase]) -> None:
    """Each setting for outcomes must apply to something that a trial can show, and must hide nothing."""
    presentation = task.presentation
    with_feedback = [phase for phase in phases if phase.shown != "none"]
    if presentation.total is not None and not with_feedback:
        raise ValueError("presentation.total: no reward is shown, so it would never change")
    shows_gains = any(np.isfinite(phase.gains).any() for phase in phases)
    if shows_gains and task.stakes:
        raise ValueError("stakes: they cannot go with a distribution's 'gain'")
    if not presentation.outcomes:
        return
    rewards, written = _possible_amounts(task, with_feedback)
    for key, outcome in presentation.outcomes.items():
        amounts = rewards if outcome.sound else written
        if key not in {MISS, *map(presentation.outcome_key, amounts)}:
            raise ValueError(f"presentation.outcomes.{key}: no trial would show it")
        if outcome.picture and shows_gains and key != MISS:
            raise ValueError(f"presentation.outcomes.{key}.picture: it would hide the gain and the loss")


def _possible_amounts(task: Settings, phases: list[Phase]) -> tuple[list[float], list[float]]:
    """The rewards that these phases can pay, and the amounts that they can write on the screen.

    The two differ where a reward is written as a gain and a loss. A sound follows the reward, and a colour the amount.
    """
    grid = task.rewards.grid
    has_captions = any(phase.shown == "all" for phase in phases)
    rewards: list[float] = []
    written: list[float] = []
    for phase in phases:
        is_possible = phase.probabilities.any(axis=0) | bool(phase.drift)
        phase_rewards = grid[is_possible].tolist()
        rewards += phase_rewards
        if has_captions or not np.isfinite(phase.gains).any():
            written += phase_rewards
            continue
        for gain, probabilities in zip(phase.gains.tolist(), phase.probabilities, strict=True):
            rank_rewards = grid[probabilities > 0].tolist()
            if np.isnan(gain):
                written += rank_rewards
            else:
                losses = [reward - gain for reward in rank_rewards if reward != gain]
                written += [gain, *losses]
    return rewards, written


def _check_segments(task: Settings, segments: list[Segment]) -> None:
    if task.fixed_places and any(segment.pairs for segment in segments):
        raise ValueError("fixed_places: a transfer would offer two symbols that have the same place")
    if task.presentation.fresh and not any(segment.is_new_game for segment in segments):
        raise ValueError("presentation.fresh: it has no effect without 'games'")


def _check_pattern_count(task: Settings, segments: list[Segment], training: list[Phase]) -> None:
    """Limit a session's patterns. The practice has its own, and so has each game if they are to be fresh."""
    presentation = task.presentation
    pictures: set[tuple[str, int]] = set()  # each symbol or cue with its game, which is 0 for the practice
    for phase in training:
        pictures |= {(name, 0) for name in (*phase.symbols, phase.cue)}
    for (_, game), phases in by_game(phases_in(segments)).items():
        pattern_game = game if presentation.fresh else 1
        pictures |= {(name, pattern_game) for name in (*phases[0].symbols, phases[0].cue)}
    count = sum(presentation.is_drawn(name) for name, _ in pictures if name)
    if count > MAX_PATTERNS:
        raise ValueError(f"presentation.drawn: a session would need {count}, and the limit is {MAX_PATTERNS}")
