"""Learners that infer which option draws from which distribution of rewards (Sulem 2017)."""
