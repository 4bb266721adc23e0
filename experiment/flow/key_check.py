"""Learn the keys by having them pressed, since their names differ between layouts and devices."""

from dataclasses import replace

from experiment.devices.interfaces import BACK, ENTER, EXPERIMENTER, PAUSE, TRIGGER, Press
from experiment.flow.pages import Pages
from experiment.flow.wording import place_word
from stimuli.scenes import Keycap, Page
from stimuli.targets import level_target, place_target

_MODIFIERS = ("shift", "ctrl", "alt", "capslock", "numlock", "option", "command", "windows", "meta")
_TYPING_TIME = 0.05  # seconds for the character to follow its key press
_MAX_NAMED_PLACES = 3  # with more places than this, a keycap shows only its key


class KeyCheck:
    """Asks for each response key in turn, and then lets the participant try them all.

    A key's *role* is a place, such as "left", or a level of the rating, such as "2".

    Attributes
    ----------
    levels
        The roles of the rating's keys.
    keys
        After `run`, the key for each role, as this keyboard names it. With the mouse, the target to click.
    labels
        After `run`, what is printed on the key for each role. Empty with the mouse.
    """

    def __init__(self, pages: Pages) -> None:
        self.pages = pages
        self.presenter = pages.presenter
        self.task = pages.task
        self.levels = [str(level) for level in range(1, self.task.n_rating_levels + 1)]
        self.keys: dict[str, str] = {}
        self.labels: dict[str, str] = {}

    def run(self, trigger: str | None) -> None:
        """Learn the keys, starting over until they are accepted. With a `trigger`, learn the scanner's too."""
        while True:
            self.keys = {}
            self.presenter.trigger = None
            if trigger:  # first, so that a running scanner's pulses are not taken for answers
                self.presenter.trigger = self._ask_free_key("trigger_check", TRIGGER, key=trigger).key
            if self.task.mouse:
                self.keys = {place: place_target(k) for k, place in enumerate(self.task.places)}
                self.keys |= {level: level_target(int(level)) for level in self.levels}
                return
            self._learn_all()
            if self._try_out():
                return

    def keycaps(self, lit: str | None = None) -> tuple[Keycap, ...]:
        """Return a keycap for each place, with that of the place `lit` highlighted. The mouse has none."""
        places = () if self.task.mouse else self.task.places
        keycaps = []
        for place in places:
            caption = f"[ {self.labels[place]} ]"
            if len(places) <= _MAX_NAMED_PLACES:
                caption = f"{self.pages.script.word(place_word(self.task, place))}\n{caption}"
            keycaps.append(Keycap(caption, place == lit))
        return tuple(keycaps)

    def rating_keycaps(self, lit: str | None = None) -> tuple[Keycap, ...]:
        """Return a keycap for each level of the rating, with that of `lit` highlighted. The mouse has none."""
        levels = [] if self.task.mouse else self.levels
        return tuple(Keycap(f"{level}\n[ {self.labels[level]} ]", level == lit) for level in levels)

    def _learn_all(self) -> None:
        """Learn the key of every role. A key that both answers and rates is asked for once."""
        roles = (*self.task.places, *self.levels)
        self.labels = dict(zip(roles, (*self.task.keys, *self.task.rating_keys), strict=True))
        first_roles: dict[str, str] = {}
        for role in roles:
            first = first_roles.setdefault(self.labels[role].lower(), role)
            if first == role:
                self._learn(role)
            else:
                self.keys[role] = self.keys[first]
                self.labels[role] = self.labels[first]

    def _learn(self, role: str) -> None:
        """Ask for the key of one role, and store its name and its label."""
        if role in self.levels:
            press = self._ask_free_key("rating_key_check", role, level=int(role), key=self.labels[role])
        else:
            press = self._ask_free_key(
                "key_check", role, place=place_word(self.task, role), key=self.labels[role]
            )
        self.presenter.wait(press.time + _TYPING_TIME)
        self.keys[role] = press.key
        self.labels[role] = self.presenter.keyboard.label(press)

    def _ask_free_key(self, name: str, role: str, key: str, **facts: object) -> Press:
        """Show the page `name` until a key is pressed that is neither in use nor a modifier, and return the press."""
        taken = (ENTER, PAUSE, BACK, EXPERIMENTER, *self.keys.values())
        refused = False
        while True:
            page = self.pages.page(name, key=key, refused=refused, **facts)
            if role != TRIGGER:
                page = self._with_keycaps(page, role)
            press = self.pages.ask(name, page, [key], any_key=True)
            refused = press.key in taken or press.key.endswith(_MODIFIERS)
            if not refused:
                return press

    def _try_out(self) -> bool:
        """Light each key's keycap as it is pressed. Return True on Enter, or False on Backspace to start over."""
        # Reversed, so that a key with two roles lights its place and not its level.
        roles = {key: role for role, key in reversed(self.keys.items())}
        lit = None
        n_pulses = 0
        while True:
            page = self.pages.page("key_test", pulses=n_pulses if self.presenter.trigger else None)
            page = self._with_keycaps(page, lit)
            key = self.pages.ask("key_test", page, [ENTER, BACK, TRIGGER, *roles]).key
            if key in (ENTER, BACK):
                return key == ENTER
            lit = roles.get(key, lit)
            if key == TRIGGER:
                n_pulses += 1

    def _with_keycaps(self, page: Page, lit: str | None) -> Page:
        """Return `page` with the rating's keycaps if `lit` is a level, and otherwise with those of the places."""
        if lit in self.levels:
            return replace(page, rating_keys=self.rating_keycaps(lit))
        return replace(page, keys=self.keycaps(lit))
