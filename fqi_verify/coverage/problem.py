"""A coefficient of a model, set up as a supremum over targets, and the policy behind each of its values."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fqi_verify.coverage.backups.chain import Chain
from fqi_verify.coverage.dynamics import Dynamics, reachable
from fqi_verify.coverage.evidence import Budget, OutOfWork
from fqi_verify.coverage.targets import StateTargets, Targets, Where, class_targets
from fqi_verify.errors import InputError
from fqi_verify.mdp.bellman import Policy
from fqi_verify.mdp.model import Model
from fqi_verify.mdp.numbers import Array
from fqi_verify.mdp.policies import Schedule
from fqi_verify.mdp.rows import Rows

MAX_POLICY_ENTRIES = 10**9
_EXACT_POLICY_WORK = 10**9
_EXACT_POLICY_TRANSITIONS = 50_000


@dataclass(frozen=True, eq=False)
class Lead:
    """The first steps of a policy in a model."""

    model: Model
    schedule: Schedule
    steps: int


@dataclass(frozen=True, eq=False)
class Problem:
    name: str
    model: Model
    dynamics: Dynamics
    targets: Targets
    policy: Rows | None = None
    """The one policy to cover, if not all are."""
    lead: Lead | None = None
    """What came before, if this problem starts where those steps lead."""

    @staticmethod
    def of_pairs(model: Model, policy: Rows | None = None) -> "Problem":
        dynamics = reachable(model, policy)
        return Problem(
            "C" if policy is None else "C_pi", model, dynamics, StateTargets(model, dynamics, policy), policy
        )

    @staticmethod
    def of_class(model: Model) -> "Problem":
        dynamics = reachable(model)
        return Problem("C_F", model, dynamics, class_targets(model, dynamics))

    def path_without_data(self, horizon: int | None) -> tuple[tuple[tuple[int, int], ...], Where] | None:
        """Return the pairs of a shortest path to a target with no data, if one is within the horizon."""
        if self.targets.uncovered is None:
            return None
        state, where = self.targets.uncovered
        if horizon is not None and self.dynamics.distance[state] > horizon:
            return None
        states = self.dynamics.path(state)
        actions = [self._action_between(s, t) for s, t in pairwise(states)]
        return tuple(zip(states, [*actions, where.action], strict=True)), where

    def _action_between(self, state: int, successor: int) -> int:
        P, count = self.model.P, self.model.actions
        actions = (
            np.flatnonzero(self.model.active[state]) if self.policy is None else self.policy.support(state)
        )
        return next(a for a in actions.tolist() if successor in P.support(state * count + a))

    def best_policy(self, index: int, step: int, planned: Sequence[Array] | None = None) -> Policy:
        """Return a policy that maximises a target at `step`: exactly if affordable, else in floats.

        `planned` has the rules of the LP, the last step first, if that has found them.
        """
        model, dynamics = self.model, self.dynamics
        if step * max(model.states, 100) > MAX_POLICY_ENTRIES:
            raise InputError(f"{model.name}: a policy for {step:,} steps is too long to write out.")
        rules = np.zeros((step, model.states), dtype=np.min_scalar_type(model.actions))
        if planned:
            rules[::-1, dynamics.states] = planned
        elif not self._fill_exactly(rules, index):
            matrix, u = dynamics.matrix(), self.targets.dense(index, dynamics.size)
            for rule in rules[::-1]:
                q = (matrix @ u).reshape(dynamics.size, -1)
                rule[dynamics.states] = best = q.argmax(axis=1)
                u = q[np.arange(dynamics.size), best]
        return Policy(model.space.legal(self.targets.last_rule(index)), tuple(model.space.legal(rules)))

    def _fill_exactly(self, rules: Array, index: int) -> bool:
        chain = Chain(self.dynamics, Budget(_EXACT_POLICY_WORK))
        with suppress(OutOfWork):
            if self.dynamics.transitions <= _EXACT_POLICY_TRANSITIONS:
                u = chain.target(self.targets, index)
                chain.budget.require(chain.cost_of_steps(len(rules)))
                for rule in rules[::-1]:
                    u, mask = chain.best_actions(u)
                    rule[self.dynamics.states] = mask.argmax(axis=1)
                return True
        return False

    def states_that_matter(self, index: int, step: int, policy: Policy | None = None) -> list[Array]:
        """Return, for each step up to `step`, a mask of the states on a path from the start to the target."""
        dynamics, P = self.dynamics, self.dynamics.P
        useful = [np.isin(np.arange(dynamics.size), self.targets.floats(index)[0])]
        for _ in range(step):
            useful.append(dynamics.leading_to(useful[-1]))
        masks, (source, action) = (
            [useful.pop() & (dynamics.d0.floats > 0)],
            np.divmod(P.owners, dynamics.actions),
        )
        for h in range(step):
            taken = masks[-1][source]
            if policy is not None:
                taken &= policy.rule(h)[dynamics.states][source] == action
            masks.append(useful.pop() & (np.bincount(P.columns[taken], minlength=dynamics.size) > 0))
        return masks
