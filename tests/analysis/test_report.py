import csv
import os
import re
import subprocess

import numpy as np
import pandas as pd
import pytest

import neig
from analysis.behaviour.falsification import falsify
from analysis.comparison.finding import state_finding
from analysis.data.readers.frames import from_frame
from analysis.data.readers.hints import Hints
from analysis.data.readers.load import dataset_from_frame
from analysis.fitting.cohort import Fitter
from analysis.fitting.workers import Workers
from analysis.models.responding import Responding
from analysis.models.selection import select_for, select_models
from analysis.pipeline import Plan, Results
from analysis.report import fit_report
from analysis.report.document import Chart, Document, Section, document_files
from analysis.report.style import new_figure
from analysis.studies.players import PlayerSource
from analysis.studies.simulation import blank_cohort, played_by
from neig_common.errors import NeigError
from schedules.files.task_file import short_task
from tests.support.cohorts import simulated, succeed

RIVALS = ["random", "wsls", "rl", "nrl", "omniscient", "neig"]
HOSTILE = {"p01": "<script>document.title='ran'</script>", "p02": "=1+1"}


def inquire(model, count, models=RIVALS, **settings):
    dataset = simulated(model, count, **settings)
    return Results(
        dataset, select_models(dataset.design, models), Fitter(workers=Workers(1)), Plan(replays=20)
    )


@pytest.mark.parametrize("model", ["neig", "nrl", "rl", "omniscient"])
def test_the_generating_model_is_named_and_a_poor_rival_rejected(model):
    results = inquire(model, 10)
    assert results.finding[0].startswith(f"{model} fits these 10 simulated players best")
    assert results.falsification.rejected_by("random") == ["adaptation", "switch"]
    # The truth is rejected in one cohort of twenty by design, so these four cohorts share that 5%.
    own = results.falsification.tests.query("model == @model")
    assert own[["p_level", "p_shape"]].min(axis=None) > 0.05 / 4


def test_twins_take_off_much_of_the_bias_that_many_short_sessions_would_show():
    blank = blank_cohort(short_task("short", 160, 8), 400, seed=0)
    selection = select_models(blank.design, ["rl_dual"])
    dataset = played_by(blank, PlayerSource().players(selection.candidates[0], blank, seed=0))
    results = Results(dataset, selection, Fitter(workers=Workers(1)), Plan(replays=10, criterion="bic"))
    plain, calibrated = (
        found.points.query("curve == 'switch' and x > 80")["difference"].mean()
        for found in (falsify(results.curves, ["rl_dual"]), results.falsification)
    )
    assert plain > 0.005  # the fitted players switch too often after high rewards
    assert abs(calibrated) < plain / 2


@pytest.mark.parametrize(("models", "settings"), [(RIVALS, {}), (["rl", "nrl"], {"repetition": 0})])
def test_nothing_is_claimed_of_random_players(models, settings):
    assert inquire("random", 6, models, **settings).finding[0] == "No model of learning is supported."


@pytest.mark.parametrize("models", [["random", "rl"], ["rl"]])
def test_a_mere_liking_for_one_option_is_not_learning(models):
    rng = np.random.default_rng(0)
    noise = {"choice": rng.choice(["a", "b"], 2400, p=[0.7, 0.3]), "reward": rng.integers(1, 100, 2400)}
    trials = pd.DataFrame({"participant": np.arange(12).repeat(200)} | noise)
    dataset = dataset_from_frame(trials, Hints(rewards="1:99"))
    results = Results(dataset, select_models(dataset.design, models), Fitter(workers=Workers(1)))
    assert results.finding[0] == "No model of learning is supported."


def test_rivals_that_cannot_be_separated_are_named():
    results = inquire("rl", 5, ["random", "rl", "rl_forget"])
    twins = pd.concat([results.fits, results.fits.query("model == 'rl'").assign(model="twin")])
    assert neig.compare(twins).not_separated == ["twin"]
    assert "cannot separate it from twin" in state_finding(neig.compare(twins), results.learning)[0]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    trials, _ = neig.simulate("discrete", "nrl", participants=7)
    trials = trials[trials["trial"] <= 250].assign(source="person").replace({"participant": HOSTILE})
    is_blanked = (trials["participant"] == HOSTILE["p01"]) & (trials["trial"] % 5 == 0)
    trials.loc[is_blanked, ["choice", "reward"]] = None  # so that the page flags, and names, that person
    trials.assign(group=(trials["participant"] < "p05").map({True: "<b>", False: "@x"})).to_csv(
        folder / "t.csv", index=False
    )
    options = ["--models", "random,nrl,neig", "--exclude", "=1+1", "--holdout", "--replays", 5, "--jobs", 1]
    succeed("fit", folder / "t.csv", "--task", "discrete", "--out", folder, *options)
    return folder


@pytest.mark.xdist_group("report")
def test_the_page_loads_in_chromium_and_names_stay_text(report, require, tmp_path):
    require("chromium")
    quiet = [
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]
    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    probe = "<script>onload=()=>document.body.append('drawn:'+[...document.images].map(i=>i.naturalWidth>0))</script>"
    (page := tmp_path / "alone.html").write_text(
        (report / "report.html").read_text(encoding="utf-8") + probe, encoding="utf-8"
    )
    command = [
        "chromium",
        "--headless",
        *quiet,
        *as_root,
        f"--user-data-dir={tmp_path}",
        "--dump-dom",
        page.as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    assert "<title>Which model fits?</title>" in dom
    assert "&lt;script&gt;document.title" in dom
    assert dom.count("<img ") >= 6
    assert re.findall(r"drawn:([a-z,]+)", dom)[-1].split(",") == ["true"] * dom.count("<img ")
    assert not re.search(r'(src|href)="(https?:)?//', dom)


@pytest.mark.xdist_group("report")
def test_every_link_has_its_file_and_no_cell_is_a_formula(report):
    links = re.findall(
        r'href="((?:figures|tables)/[^"]+)"', (report / "report.html").read_text(encoding="utf-8")
    )
    assert {"figures/primes.pdf", "tables/ranking_with_and_without.csv", "tables/prediction.csv"} <= set(
        links
    )
    assert all((report / link).stat().st_size for link in links)
    for path in [report / "fits.csv", report / "holdout.csv", *report.glob("tables/*.csv")]:
        cells = [cell for row in csv.reader(path.read_text(encoding="utf-8").splitlines()) for cell in row]
        assert not [cell for cell in cells if re.match(r"[=+@]|-\D", cell)], path
    scored = succeed("score", report / "t.csv", "--task", "discrete", "--params", report / "fits.csv")
    assert scored.out.count("'=1+1,") == 3


def test_a_later_run_leaves_nothing_stale(tmp_path):
    trials, _ = neig.simulate("three-option", "nrl", participants=1)
    page = neig.report(trials, tmp_path, ["random", "nrl"], holdout=0.2, jobs=1).read_text(encoding="utf-8")
    assert "says nothing of people in general" in page
    assert "After type 1" in page
    (tmp_path / "tables" / "mine.csv").touch()
    trials.to_csv(tmp_path / "t.csv", index=False)
    succeed(
        "fit",
        tmp_path / "t.csv",
        "--task",
        "three-option",
        "--models",
        "nrl",
        "--no-report",
        "--out",
        tmp_path,
    )
    assert sorted(p.name for p in tmp_path.rglob("[!.]*.*") if p.suffix != ".json") == [
        "fits.csv",
        "mine.csv",
        "t.csv",
        "trialwise.csv",
    ]


@pytest.mark.parametrize("spelling", [(True, False), ("TRUE", "FALSE"), (1, None)])
def test_compare_leaves_out_the_excluded(spelling):
    dataset = simulated("nrl", 6)
    selection = select_models(dataset.design, ["random", "nrl"])
    results = Results(dataset, selection, Fitter(workers=Workers(1)), Plan(exclude=["p02"]))
    fits = results.all_fits
    found = neig.compare(fits.assign(excluded=np.where(fits["excluded"], *spelling)))
    assert (found.n_participants, found.criterion) == (5, "evidence")
    pd.testing.assert_frame_equal(found.ranking, results.comparison.ranking)


def test_dollar_signs_in_a_label_stay_text():
    label = r"$5 ^^ \nosuch $10"
    figure = new_figure()
    axes = figure.subplots()
    axes.plot([1, 2], [1, 1000], label=label)
    axes.set(yscale="log", xlabel=label, title=label)
    axes.set_xticks([1], [label])
    axes.legend()
    figure.suptitle(label)
    files = document_files(
        Document("t", "s", ["lead"], [Section("a", [Chart("c", figure, "caption")])]), Workers(1)
    )
    assert files["figures/c.pdf"].startswith(b"%PDF")
    assert "100" in [text.get_text() for text in axes.get_yticklabels()]


def test_a_failing_report_does_not_cost_the_fits(tmp_path, monkeypatch):
    monkeypatch.setattr(fit_report, "_SECTIONS", [lambda results: 1 / 0])
    with pytest.raises(NeigError, match=r"report could not be made \(ZeroDivisionError.*safe in.*fits.csv"):
        fit_report.write_results(inquire("nrl", 2, ["nrl"]), tmp_path)
    assert len(pd.read_csv(tmp_path / "fits.csv")) == 2
    assert {path.name for path in tmp_path.glob("[!.]*")} == {"fits.csv", "trialwise.csv"}


@pytest.mark.xdist_group("report")
def test_details_are_in_the_files_and_not_on_the_page(report):
    page = (report / "report.html").read_text(encoding="utf-8")
    headings = set(re.findall(r"<th [^>]*>([^<]*)</th>", page))
    assert "p (Holm)" in headings
    assert not headings & {"ε", "partial η²", "p (Wilcoxon)"}
    assert "p_wilcoxon" in pd.read_csv(report / "tables" / "paired_tests.csv")
    assert {"epsilon", "eta_squared"} <= set(pd.read_csv(report / "tables" / "falsification_shape.csv"))
    assert len(pd.read_csv(report / "tables" / "quality.csv")) == 7


def test_every_question_works_with_times_and_a_bias_and_has_its_figure(tmp_path):
    shared = {"response": "diffusion", "biases": "side", "vary": {"threshold": "condition"}}
    ranges = {"threshold[stable]": (1, 1.2), "threshold[volatile]": (1.5, 1.8)}
    effects = {"nondecision:age": 0.15, "learning_rate:group": 0.6}
    trials, _ = neig.simulate("volatility", "nrl", 10, ranges=ranges, effects=effects, **shared)
    fixed = {"repetition": 0.5, "lapse": 0.05}
    page = neig.report(
        trials,
        tmp_path,
        "nrl",
        parameters=fixed,
        covariates="age",
        contrasts="learning_rate-nondecision",
        holdout=0.2,
        jobs=1,
        **shared,
    )
    text = page.read_text(encoding="utf-8")
    assert "threshold is higher with condition = volatile than with condition = stable" in text
    assert "nondecision rises" in text
    assert "a miss was scored as the chance of no answer within" in text
    names = {
        "within_nrl",
        "groups_nrl",
        "covariate_1_nrl",
        "contrast_nrl",
        "by_group",
        "by_condition",
        "times",
    }
    assert names <= {path.stem for path in tmp_path.glob("figures/*.pdf")}
    curves = pd.read_csv(tmp_path / "tables" / "curves.csv").groupby(["curve", "source"])["y"].mean()
    for name in ("times, median", "time quantiles, other choice", "misses"):
        assert curves[name, "nrl"] == pytest.approx(curves[name, "people"], abs=0.03)
    assert pd.read_csv(tmp_path / "holdout.csv")["gain_per_trial"].min() > 0


def test_players_who_ignore_rewards_are_no_learners_with_times_either():
    trials, _ = neig.simulate("continuous", "random", 6, response="diffusion", biases="option:circle")
    chosen = select_for(
        from_frame(trials[trials["trial"] <= 300]), ["nrl"], responding=Responding("diffusion")
    )
    assert Results(*chosen, Fitter(workers=Workers(1))).finding[0] == "No model of learning is supported."
