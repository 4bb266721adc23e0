"""How well each model predicts trials that it was not fitted to."""

import pandas as pd

from analysis.comparison.statistics import holm, mean_test
from analysis.pipeline import Results
from analysis.report.document import Section, Sheet


def prediction_section(results: Results) -> Section:
    """Build the section that ranks the models on held-out trials. It is empty if none were held out."""
    if results.holdout.empty:
        return Section("Prediction", [])
    gains = results.holdout.pivot(index="participant", columns="model", values="gain_per_trial")
    best_first = gains.mean().sort_values(ascending=False).index
    gains = gains[best_first]
    best_gains = gains.iloc[:, 0]
    tests = pd.DataFrame(mean_test(best_gains - gains[model]) for model in best_first)
    table = pd.DataFrame(
        {
            "model": gains.columns,
            "mean_gain": gains.mean().to_numpy(),
            "median_gain": gains.median().to_numpy(),
            "behind_the_best": tests["mean"],
            "low": tests["low"],
            "high": tests["high"],
            "p_holm": holm(tests["p"]),
        }
    )
    text = (
        f"Each model was fitted again without the last {results.plan.holdout:.0%} of each participant's trials, and "
        "scored on those. The gain is the log-likelihood per trial above chance, in nats. One confident miss can "
        "sink a mean, so read the median too."
    )
    return Section("Prediction", [text, Sheet("prediction", table, "Held-out trials.")])
