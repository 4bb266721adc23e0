"""Write one fMRI regressor per participant: the prediction error, centred, at each trial's onset."""

import neig

trials, _ = neig.simulate("continuous", "rl", participants=2, seed=1)  # with real logs: neig.load("data")
variables = neig.trialwise(trials, neig.fit(trials, "rl", jobs=1))

for participant, rows in variables.dropna(subset="reward").groupby("participant"):
    error = rows["prediction_error"]
    # Real logs also have reward_on.
    regressor = rows[["onset"]].assign(duration=0.0, weight=error - error.mean())
    regressor.to_csv(f"{participant}_prediction_error.txt", sep="\t", header=False, index=False)
