"""Estimate models' parameters from participants' trials.

`fit` fits one model to one participant, by the default `search` or by slice sampling (`slice_fit`). `cohort` does so
for many models and participants. `population` treats the participants as a sample from one distribution.
"""
