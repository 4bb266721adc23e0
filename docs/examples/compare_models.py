"""Simulate a cohort, fit three models, compare them and draw their curves."""

import neig

trials, truth = neig.simulate("continuous", "nrl", participants=8, seed=1)
fits = neig.fit(trials, ["random", "rl", "nrl"], jobs=1)

comparison = neig.compare(fits)
print(comparison.ranking.round(2))
print("Winner:", comparison.winner, "| not separated from:", comparison.not_separated)

recovered = fits[fits["model"] == "nrl"].merge(truth, on="participant", suffixes=("", "_true"))
print(
    "Learning rate, true against fitted: r =",
    recovered["learning_rate"].corr(recovered["learning_rate_true"]),
)

neig.plot(neig.curves(trials, fits, replays=20)).savefig("curves.pdf")
