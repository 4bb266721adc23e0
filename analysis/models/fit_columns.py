"""The columns of a table of fits, other than the parameters. No parameter may take one of these names."""

FIT_COLUMNS = (
    "participant", "true_model", "model", "n_trials", "n_params", "log_likelihood", "aic", "bic",
    "on_bound", "uninformed", "run_gap", "runs_disagree",
    "log_evidence", "log_evidence_error", "evidence_level", "pareto_k", "unlike_the_rest",
    "variant_of", "contains", "rewards", "cohort", "excluded",
    "response", "timed", "deadline", "biases", "priors", "log_posterior",
)  # fmt: skip
