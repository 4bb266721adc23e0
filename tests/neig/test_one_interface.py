"""The command and the Python functions are two ways into one description of a study."""

import ast
import inspect
import re
from dataclasses import fields
from pathlib import Path

import pandas as pd
import pytest
import typer

import neig
from analysis.fitting.workers import Workers
from neig.cli import app
from neig.study import Study
from neig_common.arguments import Caller, argument, called_from, option_name
from tests.support import cohorts
from tests.support.cohorts import succeed

ROOT = Path(__file__).parents[2]
FUNCTIONS = {name: getattr(neig, name) for name in neig.__all__ if inspect.isfunction(getattr(neig, name))}
COMMANDS = typer.main.get_group(app).commands
STUDY = {field.name for field in fields(Study)}


def keywords(function):
    return set(inspect.signature(function).parameters)


def options(command):
    return {option for parameter in COMMANDS[command].params for option in parameter.opts if "--" in option}


def nodes_of(*packages):
    for package in packages:
        for path in (ROOT / package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                yield path, node


def same_table(written, returned):
    returned = returned.reset_index(drop=True).select_dtypes("number")
    pd.testing.assert_frame_equal(pd.read_csv(written)[returned.columns], returned, check_dtype=False)


PUBLIC = FUNCTIONS | {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (neig, neig.hgf, neig.steps)
    for name in module.__all__
    if callable(getattr(module, name)) and name not in (*FUNCTIONS, "NeigError", "Design", "MapFit")
}


@pytest.mark.parametrize("name", PUBLIC)
def test_help_describes_every_argument(name):
    function = getattr(PUBLIC[name], "py_func", PUBLIC[name])
    described = " ".join(re.findall(r"^(\w[\w, ]*?)(?: :.*)?\n +\S", inspect.getdoc(function), re.MULTILINE))
    if name not in FUNCTIONS:  # a small step may name its arguments in a sentence
        described += " ".join(re.findall(r"`\w+`", inspect.getdoc(function)))
    assert not keywords(function) - set(re.findall(r"\w+", described))


@pytest.mark.parametrize(
    ("command", "function", "only_here"),
    [
        ("fit", "report", {"--report", "--holdout-share"}),
        ("simulate", "simulate", {"--out"}),
        ("recover", "recover", set()),
        ("power", "power", set()),
        ("optimise", "optimise", set()),
    ],
)
def test_python_takes_all_that_the_command_does(command, function, only_here):
    taken = keywords(FUNCTIONS[function]) | keywords(neig.load)
    assert options(command) - set(map(option_name, taken)) == only_here


@pytest.mark.parametrize("function", [*FUNCTIONS.values(), *(c.callback for c in app.registered_commands)])
def test_no_argument_is_passed_over(function):
    """`Study.of` takes only the names that it knows, so a misspelt one would do nothing."""
    (definition,) = ast.parse(inspect.getsource(function)).body
    used = {node.id for step in definition.body for node in ast.walk(step) if isinstance(node, ast.Name)}
    declared = {arg.arg for arg in (*definition.args.args, *definition.args.kwonlyargs)}
    assert not declared - used - (STUDY if "locals" in used else set())


@pytest.mark.parametrize("function", [*FUNCTIONS.values(), *(c.callback for c in app.registered_commands)])
def test_settings_have_one_default(function):
    settings = {"replays", "criterion", "method", "samples", "seed", "hierarchical", "sensitivity"}
    for name, parameter in inspect.signature(function).parameters.items():
        if name in settings and parameter.default not in (parameter.empty, None):
            assert parameter.default == getattr(Study(), name)


def test_every_argument_that_a_message_names_exists():
    named = set()
    for _, node in nodes_of("analysis", "neig", "neig_common", "schedules"):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "argument":
            named |= {given.value for given in node.args if isinstance(given, ast.Constant)}
            named |= {given.arg for given in node.keywords if given.arg}
    assert len(named) > 20
    assert not named - set().union(*map(keywords, FUNCTIONS.values()))
    assert not set(map(option_name, named)) - set().union(*map(options, COMMANDS))


def test_no_error_of_the_analysis_spells_an_option_itself():
    spelt = [
        (path.name, text.value)
        for path, node in nodes_of("analysis", "neig_common", "neig/api", "neig/procedures")
        if isinstance(node, ast.Raise)
        for text in ast.walk(node)
        if isinstance(text, ast.Constant) and re.search(r"--(?!resume)[a-z]", str(text.value))
    ]
    assert not spelt


def test_advice_says_where_an_argument_is_taken(tmp_path):
    trials, truth = neig.simulate("continuous", "rl", 1, parameters={"initial_value": 0})
    with pytest.raises(neig.NeigError, match=r'Free it with parameters=\{"initial_value": "free"\}\.'):
        neig.fit(trials, "rl", vary={"initial_value": "block"})
    with pytest.raises(neig.NeigError, match=r"Give `task` or `rewards`"):
        neig.load(trials, task="continuous", rewards=(1, 99))
    with called_from(Caller(True, "score", lambda: {"load": ["columns"], "score": ["vary"]})):
        assert argument(columns={"set": "pair"}) == 'columns={"set": "pair"} (in neig.load)'
    assert argument(columns={"set": "pair"}) == "--column set=pair"
    truth.to_csv(tmp_path / "truth.csv")
    assert (
        "`" not in cohorts.neig("power", "--from-fits", tmp_path / "truth.csv", "--out", tmp_path / "o").err
    )


def test_another_process_advises_in_the_callers_terms():
    with called_from(Caller(is_python=True)):
        assert Workers(jobs=2).map(argument, [("vary",), ("priors",)], "") == ["`vary`", "`priors`"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: neig.recover("continuous", "rl", 2), "`participants` must be a whole number of at least 3"),
        (lambda: neig.simulate("continuous", "rl", 2.5), "`participants` must be a whole number"),
        (lambda: neig.power("continuous", participants="5,8"), "`participants` must be a whole number"),
        (lambda: neig.power("continuous", pool=0), "`pool` must be"),
        (lambda: neig.power("continuous", change={"beta": 1, "lapse": 1}), "one parameter at a time"),
        (lambda: neig.power("continuous", change="beta=1"), "`change` takes a dictionary"),
        (lambda: neig.fit(None, vary=["beta=drug"]), "`vary` takes a dictionary"),
        (lambda: neig.power("continuous", "rl"), "at least two `models`, or a `change`"),
        (lambda: neig.optimise("continuous"), "Give the `models` to tell apart, or a `parameter`"),
        (
            lambda: neig.optimise("continuous", "rl", accuracy=0),
            "`accuracy` must be a number from 0.5 to 100",
        ),
        (
            lambda: neig.optimise("continuous", "rl", out="folder"),
            "`out` takes the name of the new task file",
        ),
        (lambda: neig.fit(None, samples=3), "`samples` must be a whole number from 100 to 1,000,000, not 3"),
        (lambda: neig.plot(pd.DataFrame({"x": [1]})), "plot takes the result"),
    ],
)
def test_a_mistake_names_the_argument(call, message):
    with pytest.raises(neig.NeigError, match=re.escape(message)):
        call()


def test_recover_returns_the_commands_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recovery = neig.recover("rounds", ["random", "rl"], 5, ranges={"rl.beta": (5, 10)}, seed=3, jobs=1)
    assert not list(tmp_path.iterdir())
    command = (
        "recover --task rounds --models random,rl --participants 5 --range rl.beta=5:10 --seed 3 --jobs 1"
    )
    assert recovery.finding[0] in succeed(*command.split()).out
    same_table("recovery/tables/estimates.csv", recovery.estimates)
    same_table("recovery/tables/parameter_recovery.csv", recovery.parameters)
    same_table("recovery/tables/confusion.csv", recovery.confusion.rename_axis(columns=None))
    assert neig.plot(recovery.confusion).axes[0].get_ylabel() == "True model"
    assert len([axes for axes in neig.plot(recovery.estimates).axes if axes.collections]) == 5


def test_power_returns_the_commands_table_from_a_pilot_in_memory(tmp_path):
    trials, truth = neig.simulate("continuous", "nrl", 4)
    truth.to_csv(tmp_path / "pilot.csv", index=False)
    change = {"learning_rate": 0.1}
    table = neig.power(
        "continuous",
        "nrl",
        [8, 64],
        trials=200,
        change=change,
        pool=10,
        from_fits=truth,
        jobs=1,
        out=tmp_path / "a",
    )
    command = (
        "power --models nrl --participants 8,64 --trials 200 --change learning_rate=0.1 --pool 10 --jobs 1"
    )
    succeed(*command.split(), "--from-fits", tmp_path / "pilot.csv", "--out", tmp_path / "b")
    for folder in "ab":
        same_table(tmp_path / folder / "tables" / "power.csv", table)
    assert neig.plot(table).axes[0].get_title(loc="left") == "If nrl is true"
    on_own_trials = neig.power(trials, "nrl", 8, trials=200, change=change, pool=5, jobs=1)
    assert on_own_trials[["trials", "participants"]].to_numpy().tolist() == [[200, 8]]


def test_report_and_population_leave_people_out_as_the_command_does(tmp_path):
    succeed("simulate", "--task", "rounds", "--model", "rl", "--participants", 7, "--out", tmp_path / "logs")
    trials = neig.load(tmp_path / "logs")
    worst = (trials["choice"] == trials["best"]).groupby(trials["participant"]).mean().nsmallest(2)
    rule = f"accuracy<{worst.mean()}"
    settings = {"exclude_if": rule, "parameters": {"lapse": 0, "repetition": 0}, "jobs": 1}
    neig.report(trials, tmp_path / "a", "rl", holdout=True, replays=2, **settings)
    command = (
        f"--models rl --holdout --replays 2 --exclude-if {rule} --set lapse=0 --set repetition=0 --jobs 1"
    )
    succeed("fit", tmp_path / "logs", "--out", tmp_path / "b", *command.split())
    for name in ("fits.csv", "holdout.csv", "report.html"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    people = neig.population(trials, "rl", exclude=worst.index[1], **settings).people
    assert set(people["participant"]) == set(trials["participant"]) - set(worst.index)
