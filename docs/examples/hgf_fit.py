"""Draw inputs from the HGF's world, let the filter respond to them, and fit it back."""

from neig import hgf

truth = hgf.Filter(omega=-2.5, log_theta=-6)
inputs = hgf.sample_world(truth, n_trials=640, seed=2)["input"]
responses = hgf.respond(truth.run(inputs)["prediction"], zeta=5, seed=2)

fit = hgf.fit_map(inputs, responses)
print(fit.estimates, "log evidence:", fit.log_evidence)
hgf.plot_trajectory(fit.filter.run(inputs), responses).savefig("trajectory.pdf")
