import numpy as np
import pytest

from neig_common.errors import NeigError
from schedules.files.task_file import BUILT_IN, load_task
from schedules.spec.task import Task

TEXT = BUILT_IN["continuous"].read_text(encoding="utf-8")
ALIAS_BOMB = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [{', '.join([f'*a{n}'] * 9)}]}}\n" for n in range(30)
)


@pytest.mark.parametrize(
    ("name", "means"),
    [("continuous", [64.4, 45.6]), ("discrete", [6.05, 3.95]), ("three-option", [67.2, 55, 42.8])],
)
def test_built_in_means_are_the_thesis(name, means):
    np.testing.assert_allclose(load_task(name).main_phase().means, means, atol=0.005)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("blocks: 6", "monitor: booth", "monitor: that setting does not belong here"),
        ("blocks: 6", "blokcs: 6", "blokcs: there is no such setting. Did you mean 'blocks'"),
        ("  delay: 0.1", "  dealy: 0.1", "timing.dealy"),
        ("blocks: 6", "", "blocks: this setting is missing"),
        ("blocks: 6", "blocks: 6\nblocks: 4", "'blocks' is set twice"),
        ("blocks: 6", "blocks: yes", "blocks"),
        ("trials: 936", "trials: 200", "trials: 36 episodes of 18 to 34"),
        ("trials: 936", "trials: 9360000", "trials: .*20000"),
        ("trial: 3.5", "trial: 3,5", "timing.trial: .*'3,5'"),
        ("trial: 3.5", "trial: 2", "timing: trial .* at least 3.15"),
        ("trial: 3.5", "trial: .nan", "timing.trial"),
        ("miss: 1.3", "miss: 1.0", "timing: miss"),
        ("[circle, square]", "[circle, blob]", "symbols.2: 'blob' needs a file"),
        ('[",", ";"]', "[a, b, c, d, e, f, g]", "keys: give at most 6; found 7"),
        ("[circle, square]", "circle", "symbols: must be a list"),
        ("[circle, square]", "[circle, on]", "symbols.2: 'on' means something else"),
        ("sessions: 1", "sessions: 0", "sessions: must be at least 1"),
        ("sessions: 1", "shown: both", "shown: must be 'chosen', 'all' or 'none'"),
        ("sessions: 1", "limited: 0.2", "limited: needs three symbols"),
        ("sessions: 1", "forced: 25", "forced: must be at most 1"),
        ("sessions: 1", "drift: {step_sd: 2}", "drift: no trial would use it"),
        ("sessions: 1", "generator: own", "training: nothing is drawn"),
        (
            "[circle, square]",
            "[circle, square, star]\nsets: {a: {symbols: [circle, star]}}",
            "'square' is in no set",
        ),
        ("sessions: 1", "generator: drift", "drift: this setting is missing"),
        ("sessions: 1", "generator: stationary", "episodes: no trial would use it"),
        ("sessions: 1", "parts: [{label: a, trials: 9}]", "trials: the parts add up to 9"),
        (
            "sessions: 1",
            "parts: [{label: a, trials: 900}, {label: b, trials: 36}]",
            "parts.2.trials: 36 episodes",
        ),
        (
            "sessions: 1",
            "parts: [{label: none, trials: 936}]",
            "parts.1.label: 'none' would be read as an empty",
        ),
        ("sessions: 1", "parts: [{label: a, trials: 936, sets: [x]}]", "parts.1.sets: 'x' is not among"),
        ("sessions: 1", "sets: {x: {symbols: [circle, star]}}", "sets.x.symbols: name each once"),
        ("sessions: 1", "block_trials: [900, 36]", "block_trials: give 6 numbers"),
        ("sessions: 1", "rating_keys: [1, 2, 3]", "rating_keys: a rating needs"),
        (
            "sessions: 1",
            "presentation: {background: blurple}",
            "presentation.background: 'blurple' is no colour",
        ),
        ("sessions: 1", "presentation: {background: white}", "presentation: foreground is the background's"),
        ("sessions: 1", "presentation:\n  background: #888888", "presentation.background: it has no value"),
        ("sessions: 1", "presentation: {size_deg: 3}", "presentation: sizes in degrees need a monitor"),
        ("  delay: 0.1", "  delay: 0.1\n  delay_jitter: 0.2", "timing: delay_jitter"),
        ("  delay: 0.1", "  delay: 0.1\n  trial_jitter: 1", "timing: trial .* at least 4.15"),
        ("[circle, square]", "[circle, circle]", "symbols: each"),
        ("[circle, square]", "[circle, square, star]", "keys: give 3"),
        ("mean: 90", "mean: 190", "distributions.best: the mean 190"),
        ("mean: 90", "mean: 12", "distributions: list them from best to worst"),
        ("step: 1}", "step: 3}", "rewards: step"),
        ("  base: 10", "\tbase: 10", r"line \d+.*not tabs"),
        ("blocks: 6", "blocks: 2026-31-12", "blocks: .*'2026-31-12'"),
        ("blocks: 6", "blocks: " + "[" * 5000 + "]" * 5000, "nested more than 20 deep"),
        ("blocks: 6", "blocks: &a [*a]", "over 50,000 values"),
        ("blocks: 6", ALIAS_BOMB, "over 50,000 values"),
        ("blocks: 6", r'blocks: "\UFFFFFFFF"', "not a YAML file"),
        ("name: continuous", "name: ../x", "name: a name has up to 40 plain letters"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_refused_by_its_key(tmp_path, old, new, message):
    assert old in TEXT
    (path := tmp_path / "task.yaml").write_text(TEXT.replace(old, new, 1), encoding="utf-8")
    with pytest.raises(NeigError, match=message):
        load_task(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_windows_editor_changes_nothing(tmp_path, encoding):
    (path := tmp_path / "task.yaml").write_bytes(TEXT.replace("\n", "\r\n").encode(encoding))
    assert load_task(path) == load_task("continuous")


def test_a_no_break_space_is_a_space(tmp_path):
    (path := tmp_path / "task.yaml").write_text(TEXT.replace(": ", "\xa0:\xa0"), encoding="utf-8")
    assert load_task(path) == load_task("continuous")


def test_a_leading_zero_is_not_octal(tmp_path):
    (path := tmp_path / "task.yaml").write_text(TEXT.replace("base: 10", "base: 010"), encoding="utf-8")
    assert load_task(path).payment.base == 10


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_task_survives_its_json(name):
    task = load_task(name)
    assert Task.model_validate_json(task.model_dump_json()) == task


def test_distributions_are_known_only_where_one_set_of_them_holds():
    unknown = [name for name in BUILT_IN if load_task(name).known_distributions is None]
    assert unknown == ["contexts", "pairs", "restless", "scales", "selection", "stakes"]
    np.testing.assert_allclose(load_task("binary").known_distributions, [[0.2, 0.8], [0.8, 0.2]])
