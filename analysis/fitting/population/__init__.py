"""Hierarchical fits: the population, what changes its parameters, and each person drawn toward it.

`model` defines the population, and `hierarchical.fit_hierarchy` fits it by the Markov chains of `mcmc`. The package
`evidence` uses a simpler form of the same population to compare models.

Throughout, an array's `parameter` axis has a model's free parameters on the probit scale, and a `coordinate` axis has
the numbers that describe a population.
"""
