"""Held-out population evidence: each person's likelihood, averaged over a population estimated without them.

Begin with `levels.weigh`, which averages runs of `cohort.cohort_evidence`. A run begins at `starts`, and alternates
importance sampling of each person (`draws`) with steps of the population (`em`). `summary` reduces it to what is kept.
"""
