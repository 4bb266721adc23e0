"""The simulations of the sources, redone. A disagreement is a finding: nothing here is tuned to remove one."""

import pandas as pd

from analysis.report.document import Document, Section, Sheet
from analysis.studies.reproduction import poster, three_options, two_options
from analysis.studies.reproduction.bench import Bench, Result

EXPERIMENTS = {
    "gaussians": two_options.on_gaussians,
    "continuous": two_options.on_the_continuous_task,
    "omniscient": two_options.fitted_to_an_omniscient_player,
    "rules": three_options.best_against_expected_value,
    "reversals": three_options.by_type_of_reversal,
    "structures": three_options.fitted_structures,
    "tuning": three_options.tuned_for_reward,
    "hgf-inversion": poster.against_sampling,
    "hgf-noise": poster.noise_and_decisions,
    "hgf-recovery": poster.recovery,
    "hgf-people": poster.people,
}


def reproduction_table(results: list[Result]) -> pd.DataFrame:
    return pd.DataFrame(row for result in results for row in result.rows)


def reproduction_report(results: list[Result], bench: Bench) -> Document:
    lead = [
        "The sources' simulations, redone and set beside the originals.",
        "The thesis's human data are not public. Where it reports people, simulated NEIG players stand in, with "
        "parameters picked by eye and not fitted: a match there is no evidence about people.",
    ]
    summary = Section(
        "Side by side", [Sheet("reproduction", reproduction_table(results), "Every comparison.")]
    )
    subtitle = (
        f"Sulem (2017) and the HGF poster of Mathys et al.; {bench.n_players} simulated players, "
        f"{bench.n_hgf_fits:,} HGF fits, seed {bench.seed}"
    )
    return Document("Reproduction", subtitle, lead, [summary, *(Section(r.title, r.blocks) for r in results)])
