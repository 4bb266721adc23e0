import numpy as np

from analysis.engine.likelihood import Likelihood


class RememberingLikelihood:
    def __init__(self, learner, cohort):
        self.l = Likelihood(learner, cohort)
        self.p = np.arange(len(cohort))

    def __call__(self, people, rule_only):
        return self.l.many(self.l.learner.space.from_probit(people), self.p)

    def keep(self, a):
        pass
