"""The default method of finding one participant's maximum likelihood: many short runs from random starts.

Begin with `restarts.search`. It draws `starts` on a `landscape`, and runs `ascent` from them where the likelihood is
smooth, or `evolution` where it jumps. Both take the quasi-Newton steps of `climbers`.
"""
