"""Reproduce the simulations of Sulem's thesis (2017) and of the poster on the HGF by Mathys et al.

A disagreement with a source is a finding: nothing here is tuned to remove one. † marks a setting that the source does
not give.
"""

from analysis.studies.reproduction import poster, three_options, two_options

# By the names that `neig reproduce --only` takes. Each function takes a `ReproductionSettings` and returns a `Result`.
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
