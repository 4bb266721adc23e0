"""The columns of a table of fits, other than the parameters."""

FIT_COLUMNS = (
    "participant", "true_model", "model", "n_trials", "n_params", "log_likelihood", "aic", "bic",
    "on_bound", "run_gap", "runs_disagree",
    "log_evidence", "log_evidence_error", "variant_of", "contains", "rewards", "cohort", "excluded",
)  # fmt: skip
