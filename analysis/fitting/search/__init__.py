"""The default method of finding one participant's maximum likelihood: many short runs from random starts."""
