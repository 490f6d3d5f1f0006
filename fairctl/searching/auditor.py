"""Audits of one part of the rows under any scores, so that a figure or a limit means what it does in `audit`."""

from typing import Any

import pyarrow as pa

from fairctl.auditing.audit import run_audit
from fairctl.auditing.result import Audit
from fairctl.auditing.settings import AuditSettings
from fairctl.base.arrays import Floats
from fairctl.base.runner import Runner
from fairctl.repairs.adjust.population import Population
from fairctl.searching.inputs import SearchInputs
from fairctl.tables.columns.categories import Categories
from fairctl.tables.columns.membership import REMAINDER, InferredGroups

SCORE = "(score)"


class Auditor:
    def __init__(self, rows: Population, inputs: SearchInputs, runner: Runner) -> None:
        scored, settings, self._runner = rows.scored, inputs.settings, runner
        blank = None if scored.labelled is None else ~scored.labelled
        labels = None if scored.labels is None else pa.array(scored.labels * 1.0, mask=blank)
        by_role = {"label": labels, "weight": scored.label_weights, "exposure": scored.exposure}
        roles = {role: f"({role})" for role, values in by_role.items() if values is not None}
        known = {name: own for name, own in rows.groups.items() if isinstance(own, Categories)}
        self._columns: dict[str, Any] = {name: by_role[role] for role, name in roles.items()}
        self._columns |= {name: pa.array(own.names).take(own.codes) for name, own in known.items()}
        amounts = scored.classes is None and (scored.labels is not None or scored.kind != "probability")
        options = {
            "score": [SCORE],
            "sensitive": list(known),
            "membership": {
                name: self._added(own) for name, own in rows.groups.items() if isinstance(own, InferredGroups)
            },
            "unknown": [],
            "task": "regression" if amounts else None,
            "positive": None if scored.classes is None else 1,
            "approve": inputs.approve,
        }
        as_given = {name: settings.given.get(name) for name in ("favourable", "min_share", "min", "max")}
        self._settings = AuditSettings.of(roles | options | as_given)

    def audit(self, scores: Floats) -> Audit:
        return run_audit(pa.table({**self._columns, SCORE: scores}), self._settings, self._runner).findings

    def _added(self, inferred: InferredGroups) -> list[str]:
        """Add its columns, and name them. The last group goes as the remainder, whose name any column may have."""
        *named, last = inferred.groups
        for group, values in zip(named, inferred.probabilities.T, strict=False):
            self._columns[group] = pa.array(values, mask=~inferred.known)
        return [*named, REMAINDER + last]
