"""Model comparison: which model fits a cohort best, how sure that is, and how to say so.

`ranking.compare_models` is the way in. It takes a table of fits, and draws on `verdict` for which rivals are beaten
and on `random_effects` for how common each model is. `learning` asks whether any model beats players who ignore the
rewards, and `finding` puts the results into words. A log evidence is in nats, and higher is better.
"""
