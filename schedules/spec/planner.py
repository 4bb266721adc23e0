"""Work out a session's segments from a task's settings, or name the key that makes one impossible.

A setting is looked up through *layers*: the part's, then the set's, then the task's.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, combinations
from typing import Any, NamedTuple

import numpy as np

from neig_common.arrays import Floats
from neig_common.errors import suggest
from schedules.spec.distributions import MEAN_TIE
from schedules.spec.parts import Distributions, Drift, Episodes, Part, Rules
from schedules.spec.phases import Phase, Role, Segment, phases_in
from schedules.spec.settings import Settings

_MAX_PHASES = 1_000  # in a session
# The settings that have an effect only with a certain generator or other setting.
_MAY_BE_UNUSED = ("distributions", "episodes", "drift", "offer", "until", "games")


class Layer(NamedTuple):
    """The settings at one level of a task file."""

    prefix: str  # what comes before their keys in a message, such as "parts.2."
    rules: dict[str, Any]


class Setting(NamedTuple):
    """A setting's value, or None if no layer has it, and the full key by which a message names it."""

    key: str
    value: Any


class Planner:
    """Turns a task's settings into segments, and raises a ValueError for a key that makes one impossible.

    Attributes
    ----------
    settings
        The task's settings.
    used_keys
        The keys that have been needed so far, so that one with no effect can be refused.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.used_keys: set[str] = set()
        self._probabilities: dict[str, Floats] = {}

    def session(self, prime_kind: str, order: Sequence[str] = ()) -> list[Segment]:
        """The segments of a session after its training, in the order in which they are played.

        `prime_kind` is ignored if the task has no prime. `order` gives each segment's label, where the parts are not
        played as they are listed.
        """
        segments = self._listed_segments(prime_kind)
        if order:
            by_label = {segment.label: segment for segment in segments}  # a part's games are all alike
            segments = [by_label[label] for label in order]
        return _numbered(segments)

    def training(self) -> list[Segment]:
        """The one segment of a training, in a list that is empty if the task has no training."""
        if (training := self.settings.training) is None:
            return []
        # A training's `episodes` is only their count. Their lengths come from the layers beneath.
        rules = dict(training) | {"episodes": None, "count": training.episodes, "label": ""}
        layers = [Layer("training.", rules)]
        if self.settings.parts:
            layers.append(Layer("parts.1.", dict(self.settings.parts[0])))
        return self._plan_part("training", *layers)

    def unused_keys(self) -> list[str]:
        """The keys that the task gives, but that no segment planned so far has needed."""
        settings = self.settings
        layers = [Layer("", vars(settings))]
        layers += [Layer(f"sets.{name}.", dict(rules)) for name, rules in settings.sets.items()]
        layers += [Layer(f"parts.{number}.", dict(part)) for number, part in enumerate(settings.parts, 1)]
        if settings.training:
            layers.append(Layer("training.", dict(settings.training)))
        keys = []
        for prefix, rules in layers:
            keys += [prefix + name for name in _MAY_BE_UNUSED if rules.get(name)]
        keys += [f"sets.{name}" for name in settings.sets]
        return [key for key in keys if key not in self.used_keys]

    def _listed_segments(self, prime_kind: str) -> list[Segment]:
        """A session's segments in the task file's order, not yet numbered."""
        settings = self.settings
        if prime := settings.prime:
            assert settings.episodes
            distributions = Setting(f"prime.kinds.{prime_kind}", prime.kinds[prime_kind])
            opening = {"trials": prime.trials, "count": prime.episodes, "keyed_distributions": distributions}
            rest = {
                "trials": settings.trials - prime.trials,
                "count": settings.episodes.count - prime.episodes,
            }
            prime_segments = self._plan_part("prime", Layer("prime.", opening))
            return prime_segments + self._plan_part("main", Layer("", rest))
        if not settings.parts:
            return self._plan_part("main", Layer("", {"trials": settings.trials}))
        segments: list[Segment] = []
        for number, part in enumerate(settings.parts, 1):
            prefix = f"parts.{number}."
            if part.transfer:
                segments.append(self._plan_transfer(prefix, part, phases_in(segments)))
            elif part.pairs:
                raise ValueError(f"{prefix}pairs: only a part with 'transfer: true' has them")
            else:
                segments += self._plan_part("main", Layer(prefix, dict(part)))
        if len(phases_in(segments)) > _MAX_PHASES:
            raise ValueError(f"parts: the limit is {_MAX_PHASES:,} games, counting each set's apart")
        return segments

    def _plan_part(self, phase_name: str, *layers: Layer) -> list[Segment]:
        """A segment for each game of a part, a prime or a training. The first of `layers` holds its own settings."""
        prefix, rules = layers[0]
        task_layer = Layer("", vars(self.settings))
        layers_by_set = {}
        for set_name in self._set_names(layers):
            set_layer = Layer(f"sets.{set_name}.", dict(self.settings.sets[set_name]))
            layers_by_set[set_name] = [*layers, set_layer, task_layer]
        if not layers_by_set:  # a task without sets plays all its symbols as one set with no name
            layers_by_set[""] = [*layers, task_layer]

        games = None if phase_name == "training" else self._n_games(list(layers_by_set.values()))
        n_games = games or 1
        n_sets = len(layers_by_set)
        n_trials, left_over = divmod(rules["trials"], n_games * n_sets)
        if left_over:
            sharers = f"{games} games" if games else f"{n_sets} sets"
            if games and n_sets > 1:
                sharers += f" of {n_sets} sets"
            raise ValueError(f"{prefix}trials: {sharers} cannot share {rules['trials']} trials equally")

        phases = tuple(
            self._plan_phase(phase_name, set_name, n_trials, set_layers)
            for set_name, set_layers in layers_by_set.items()
        )
        if len(set(map(_criterion_form, phases))) > 1:
            raise ValueError(
                f"{prefix}sets: they stop together, so each needs the same kind of 'until', and the same episodes"
            )
        segment = Segment(
            label=phases[0].label,
            n_trials=n_trials * n_sets,
            phases=phases,
            page=rules.get("page"),
            is_new_game=bool(games),
        )
        return [segment] * n_games

    def _set_names(self, layers: Sequence[Layer]) -> Sequence[str]:
        """The sets that a part plays: those that it names, or else all but the training's, or else all."""
        settings = self.settings
        key, named = self._find("sets", layers)
        for_training = (settings.training.sets if settings.training else None) or ()
        names: Sequence[str] = named or [name for name in settings.sets if name not in for_training]
        names = names or list(settings.sets)
        if unknown := [name for name in names if name not in settings.sets]:
            raise ValueError(f"{key}: '{unknown[0]}' is not among the task's sets")
        if len(set(names)) < len(names):
            raise ValueError(f"{key}: name each set once")
        self.used_keys.update(f"sets.{name}" for name in names)
        return names

    def _n_games(self, layers_of_sets: list[list[Layer]]) -> int | None:
        """The setting `games`, in which all the sets of a part must agree. None if it is not given."""
        per_set = [self._find("games", layers) for layers in layers_of_sets]
        if len({games.value for games in per_set}) > 1:
            key = next(games.key for games in per_set if games.value)
            raise ValueError(f"{key}: sets that take turns must have as many games as each other")
        n_games: int | None = per_set[0].value
        return n_games

    def _plan_phase(self, name: str, set_name: str, n_trials: int, layers: list[Layer]) -> Phase:
        """The phase in which one set has `n_trials` trials, with every setting looked up and checked."""

        def setting(rule: str) -> Any:
            return self._find(rule, layers).value

        prefix, rules = layers[0]
        symbols = setting("symbols")
        generator = setting("generator")
        until_key, until = ("", None) if name == "training" else self._find("until", layers)

        n_episodes = 1
        lengths = range(n_trials, n_trials + 1)
        limits = (n_trials, n_trials)
        if generator == "reversals":
            episodes = self._require("episodes", layers, generator).value
            n_episodes = rules.get("count", episodes.count)
            if n_episodes is None:
                raise ValueError("training.episodes: this setting is missing")
            self.used_keys.add(f"{prefix}episodes")
            limits = (episodes.shortest, episodes.longest)
            if until:
                lengths = _longest_episodes(episodes, n_trials, f"{prefix}trials")
            else:
                lengths = _episode_lengths(episodes, n_episodes, n_trials, len(symbols), f"{prefix}trials")

        drift = None
        distributions: Distributions = {}
        probabilities = np.empty((0, len(self.settings.rewards.grid)))
        if generator == "drift":
            drift = self._drift_with_defaults(*self._require("drift", layers, generator))
        else:
            keyed = rules.get("keyed_distributions") or self._require("distributions", layers, generator)
            key, distributions = keyed
            probabilities = self._probability_table(key, distributions, len(symbols))

        n_forced, n_limited, offer = self._offer_counts(layers, n_trials, len(symbols))
        phase = Phase(
            name=name,
            label=setting("label") or "",
            set=set_name,
            symbols=symbols,
            cue=setting("cue") or "",
            n_trials=n_trials,
            generator=generator,
            n_episodes=n_episodes,
            lengths=lengths,
            limits=limits,
            distributions=tuple(distributions),
            probabilities=probabilities,
            means=probabilities @ self.settings.rewards.grid,
            gains=np.array([distribution.gain for distribution in distributions.values()], float),
            drift=drift,
            n_forced=n_forced,
            n_limited=n_limited,
            offer=offer,
            shown=setting("shown"),
            until=until,
        )
        _check_criterion(phase, until_key)
        return phase

    def _plan_transfer(self, prefix: str, part: Part, earlier: list[Phase]) -> Segment:
        """The segment of a transfer, whose pairs come from the sets of the `earlier` phases."""
        if given := [name for name in Rules.model_fields if getattr(part, name) is not None]:
            raise ValueError(f"{prefix}{given[0]}: it has no effect in a transfer, so remove it")
        latest = {phase.set: phase for phase in earlier if phase.set}
        if not latest:
            raise ValueError(f"{prefix}transfer: it must follow a part that plays the task's 'sets'")
        if part.sets and part.pairs:
            raise ValueError(f"{prefix}sets: 'pairs' says already which symbols are offered")
        if unplayed := [name for name in part.sets or () if name not in latest]:
            raise ValueError(f"{prefix}sets: no earlier part plays '{unplayed[0]}'")
        roles = []
        for name in dict.fromkeys(part.sets or latest):
            phase = latest[name]
            roles += [Role(phase, rank) for rank in range(len(phase.symbols))]
        pairs = _listed_pairs(part.pairs, roles, f"{prefix}pairs") or tuple(combinations(roles, 2))
        offered_phases = dict.fromkeys(role.phase for role in chain.from_iterable(pairs))
        for phase in offered_phases:
            self._check_transferable(phase, earlier, f"{prefix}transfer")
        if part.trials % len(pairs):
            raise ValueError(f"{prefix}trials: {len(pairs)} pairs cannot share {part.trials} trials equally")
        return Segment(part.label, part.trials, pairs=pairs, page=part.page)

    def _check_transferable(self, phase: Phase, earlier: list[Phase], key: str) -> None:
        """Refuse a set whose symbols do not each end their learning with one known distribution."""
        settings = self.settings
        if phase.drift:
            raise ValueError(
                f"{key}: the symbols of '{phase.set}' drift, so they have no distribution to keep"
            )
        for name, other in settings.sets.items():
            if name != phase.set and set(other.symbols) & set(phase.symbols):
                raise ValueError(
                    f"{key}: '{phase.set}' shares symbols with '{name}', so they have two worths"
                )
        labels = {other.label for other in earlier if other.set == phase.set}
        if settings.order != "listed" and len(labels) > 1:
            raise ValueError(f"{key}: '{phase.set}' is in several parts, so its last would depend on 'order'")

    def _offer_counts(self, layers: list[Layer], n_trials: int, n_symbols: int) -> tuple[int, int, int]:
        """The number of forced trials, the number of limited ones, and how many symbols a limited one offers."""
        forced_key, forced = self._find("forced", layers)
        limited_key, limited = self._find("limited", layers)
        if forced + limited > 1 + 1e-9:
            raise ValueError(f"{forced_key}: with {limited_key}, it makes more than all of the trials")
        n_forced = round(forced * n_trials)
        if not limited:
            return n_forced, 0, n_symbols
        if n_symbols == 2:
            raise ValueError(f"{limited_key}: needs three symbols or more; with two, use 'forced'")
        key, offer = self._find("offer", layers)
        if offer and offer >= n_symbols:
            raise ValueError(f"{key}: must be fewer than the {n_symbols} symbols")
        n_limited = min(round(limited * n_trials), n_trials - n_forced)
        return n_forced, n_limited, offer or n_symbols - 1

    def _drift_with_defaults(self, key: str, drift: Drift) -> Drift:
        """A checked copy of a drift's settings, with its bounds and centre filled in."""
        scale = self.settings.rewards
        low, high = drift.bounds or (scale.min, scale.max)
        centre = (low + high) / 2 if drift.centre is None else drift.centre
        if not scale.min <= low < high <= scale.max:
            raise ValueError(
                f"{key}.bounds: give a low and a high one, within {scale.min:g} to {scale.max:g}"
            )
        if not low <= centre <= high:
            raise ValueError(f"{key}.centre: must lie within {low:g} to {high:g}")
        max_step_sd = (high - low) / 5
        if drift.step_sd > max_step_sd:
            raise ValueError(f"{key}.step_sd: may be at most a fifth of the means' range, {max_step_sd:g}")
        return drift.model_copy(update={"bounds": (low, high), "centre": centre})

    def _probability_table(self, key: str, distributions: Distributions, n_symbols: int) -> Floats:
        """The probability of each reward, with shape (rank, grid point). It is worked out once for each key."""
        if len(distributions) != n_symbols:
            raise ValueError(f"{key}: give one for each of the {n_symbols} symbols")
        if key not in self._probabilities:
            rows = []
            for label, distribution in distributions.items():
                try:
                    rows.append(distribution.probabilities(self.settings.rewards))
                except ValueError as error:
                    raise ValueError(f"{key}.{label}: {error}") from None
            table = np.array(rows)
            means = table @ self.settings.rewards.grid
            if (np.diff(means) > MEAN_TIE).any():
                raise ValueError(
                    f"{key}: list them from best to worst; their means are {means.round(2).tolist()}"
                )
            self._probabilities[key] = table
        return self._probabilities[key]

    def _require(self, rule: str, layers: list[Layer], generator: str) -> Setting:
        """Look up a setting that `generator` needs, and raise a ValueError if no layer has it."""
        setting = self._find(rule, layers)
        if setting.value is None:
            raise ValueError(f"{layers[0].prefix}{rule}: this setting is missing, and '{generator}' needs it")
        return setting

    def _find(self, rule: str, layers: Sequence[Layer]) -> Setting:
        """Look up a setting in the first layer that has it, and note that its key was used."""
        for prefix, rules in layers:
            if rules.get(rule) is not None:
                self.used_keys.add(prefix + rule)
                return Setting(prefix + rule, rules[rule])
        return Setting(rule, None)


def _episode_lengths(episodes: Episodes, count: int, n_trials: int, n_symbols: int, key: str) -> range:
    """The lengths with which `count` episodes may be drawn, so that they can add up to `n_trials`.

    Two symbols get even lengths where possible, since they can then share an episode's sides exactly.
    """
    steps = (2, 1) if n_symbols == 2 and not episodes.odd else (1,)
    for step in steps:
        shortest = episodes.shortest + episodes.shortest % step  # made even, if the step is 2
        lengths = range(shortest, episodes.longest + 1, step)
        if lengths and n_trials % step == 0 and lengths[0] * count <= n_trials <= lengths[-1] * count:
            return lengths
    raise ValueError(
        f"{key}: {count} episodes of {episodes.shortest} to {episodes.longest} trials cannot add up to "
        f"{n_trials}; change the trials or the episodes"
    )


def _longest_episodes(episodes: Episodes, n_trials: int, key: str) -> range:
    """The one length with which episodes are drawn under a criterion: their longest."""
    if n_trials != episodes.count * episodes.longest or episodes.shortest > episodes.longest:
        raise ValueError(
            f"{key}: with 'until', each set needs {episodes.count * episodes.longest} trials, for {episodes.count} "
            f"episodes at their longest, and 'shortest' may be at most {episodes.longest}"
        )
    return range(episodes.longest, episodes.longest + 1)


def _criterion_form(phase: Phase) -> object:
    """What the sets of a part must agree in. Only the numbers that they must reach may differ."""
    return phase.until and (phase.until.kind, phase.until.over, phase.n_episodes, phase.limits)


def _check_criterion(phase: Phase, key: str) -> None:
    """Refuse a criterion that has no best symbol to count, or that could end nothing early."""
    if (until := phase.until) is None:
        return
    length = phase.lengths[-1]
    if phase.drift or not phase.has_best:
        raise ValueError(f"{key}: it needs one best symbol, which neither drift nor equal means give")
    if phase.n_forced or phase.n_limited:
        raise ValueError(f"{key}: it needs the best symbol on offer, so remove 'forced' and 'limited'")
    if until.best and until.best[1] >= length:
        raise ValueError(f"{key}.best: it would end nothing early; it must be under the {length} trials")
    if until.over and (length % until.over or length == until.over):
        raise ValueError(f"{key}.over: a set's {length} trials must make two or more blocks of this many")
    if phase.generator == "reversals" and phase.limits[0] == length:
        raise ValueError(f"{key}: it would end nothing early, since 'shortest' equals 'longest'")


def _listed_pairs(
    listed: Sequence[tuple[str, str]], roles: Sequence[Role], key: str
) -> tuple[tuple[Role, Role], ...]:
    """Turn the pairs that a transfer lists, each symbol as SET.DISTRIBUTION, into pairs of roles."""
    by_name = {role.name: role for role in roles if not role.phase.drift}
    for number, pair in enumerate(listed, 1):
        if unknown := [name for name in pair if name not in by_name]:
            hint = suggest(unknown[0], by_name).rstrip(".?")
            raise ValueError(
                f"{key}.{number}: '{unknown[0]}' is no SET.DISTRIBUTION of an earlier part. {hint}"
            )
        if pair[0] == pair[1] or set(pair) in map(set, listed[: number - 1]):
            raise ValueError(f"{key}.{number}: name two different symbols, and each pair once")
    return tuple((by_name[first], by_name[second]) for first, second in listed)


def _numbered(segments: Sequence[Segment]) -> list[Segment]:
    """Copies of the segments, with the positions, games and first trials that this order gives them.

    A part's page is kept only for the first of its games.
    """
    numbered: list[Segment] = []
    game = 0
    game_of_set: dict[str, int] = {}
    first_trial = 1
    for number, segment in enumerate(segments):
        if segment.is_new_game or not game:
            game += 1
        for phase in segment.phases:
            if segment.is_new_game or phase.set not in game_of_set:
                game_of_set[phase.set] = game
        phases = tuple(
            replace(phase, segment=number, game=game_of_set[phase.set]) for phase in segment.phases
        )
        page = None if segment in segments[:number] else segment.page
        numbered.append(
            replace(segment, phases=phases, page=page, number=number, game=game, first_trial=first_trial)
        )
        first_trial += segment.n_trials
    return numbered
