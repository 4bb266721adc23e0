"""Learners that infer which option draws from which distribution of rewards (Sulem 2017).

`inference` holds the Bayesian filter that they share. Each other file holds reward models, which say how the
distributions are represented and learned.
"""
