"""From questions and features to the subgroups that held up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairctl.base.arrays import Floats, sample_rows
from fairctl.base.runner import Runner
from fairctl.explaining.findings import Subgroup
from fairctl.explaining.subgroups.conditions import Conditions, conditions
from fairctl.explaining.subgroups.question import Contrast, Examiner, Question, Tested, holm
from fairctl.explaining.subgroups.search import Rule, Search
from fairctl.tables.columns.features import Columns

SEARCHED_ROWS = 100_000
"""Beyond twice this, the rest of the rows all go to the test."""
LEVEL = 0.05


@dataclass(frozen=True)
class Topic:
    """A question, and the names that its answers carry."""

    score: str
    question: Question
    attribute: str | None = None
    """None to ask where the scores miss the outcomes."""
    groups: Sequence[str] = ()
    """The reference comes first."""
    low_is_favourable: bool = False

    @property
    def contrasts(self) -> list[Contrast]:
        return [Contrast(group, 0) for group in range(1, len(self.groups))] if self.attribute else [Contrast(0)]


@dataclass(frozen=True)
class _Candidate:
    topic: Topic
    rule: Rule
    features: list[Conditions]
    test: Tested

    @property
    def harms_the_reference(self) -> bool:
        return self.topic.attribute is not None and (self.rule.sign > 0) != self.topic.low_is_favourable

    def repeats(self, other: "_Candidate") -> bool:
        """Whether the two say the same of mostly the same rows."""
        if self.topic is not other.topic or self.rule.aim != other.rule.aim:
            return False
        own, others = self.rule.holds(self.features), other.rule.holds(other.features)
        return bool((own & others).sum() > min(own.sum(), others.sum()) / 2)


def find_subgroups(
    topics: Sequence[Topic], columns: Columns, min_rows: int, rng: np.random.Generator, runner: Runner
) -> list[Subgroup]:
    """Groups that trail their reference come first, by p-value."""
    counts = topics[0].question.counts
    share = min(0.5, SEARCHED_ROWS / len(counts))
    # A row that stands for many people is split, person by person.
    half = rng.binomial(counts.astype(np.int64), share).astype(float)
    if not 0 < half.sum() < counts.sum():
        return []
    sample = sample_rows(len(counts), SEARCHED_ROWS, rng)
    binned = [made for name, values in columns.items() if (made := conditions(name, values, sample))]
    # The halves then change places, since a subgroup that one of them hides may be plain in the other.
    turns = [(topic, searched) for searched in [half, counts - half][: 1 + (share == 0.5)] for topic in topics]
    found = runner.map(lambda turn: _candidates(*turn, binned, min_rows), turns, "Searching subgroups")
    candidates = [candidate for some in found for candidate in some]
    kept: list[_Candidate] = []
    for candidate, p_value in zip(candidates, holm([one.test.p_value for one in candidates]), strict=True):
        if p_value < LEVEL and not any(map(candidate.repeats, kept)):
            kept.append(replace(candidate, test=replace(candidate.test, p_value=p_value)))
    kept.sort(key=lambda one: (one.topic.attribute is None, one.harms_the_reference, one.test.p_value))
    return list(map(_named, kept))


def _candidates(topic: Topic, searched: Floats, binned: list[Conditions], min_rows: int) -> list[_Candidate]:
    """The rules that stand out among the people searched, each tested on all the others."""
    features = [feature for feature in binned if feature.feature != topic.attribute]

    def among(people: Floats) -> tuple[Question, list[Conditions]]:
        rows = np.flatnonzero(people)
        return topic.question.part(people).take(rows), [replace(one, codes=one.codes[rows]) for one in features]

    rules = Search(*among(searched), topic.contrasts, min_rows).promising()
    if not rules:
        return []
    question, held_back = among(topic.question.counts - searched)
    examiner = Examiner(question)
    tests = [(rule, examiner.test(rule.holds(held_back), *rule.aim)) for rule in rules]
    return [_Candidate(topic, rule, features, test) for rule, test in tests if test and sum(test.people) >= min_rows]


def _named(candidate: _Candidate) -> Subgroup:
    topic, rule, test = candidate.topic, candidate.rule, candidate.test
    overall = topic.question.overall(rule.contrast)
    group = versus = None
    if topic.attribute:
        group, versus = (topic.groups[place] for place in rule.contrast.groups)
        if candidate.harms_the_reference:
            group, versus = versus, group
            test = replace(test, value=-test.value, low=-test.high, high=-test.low, people=test.people[::-1])
            overall = -overall
    return Subgroup(
        score=topic.score,
        kind="disparity" if topic.attribute else "calibration",
        rule=rule.text(candidate.features),
        attribute=topic.attribute,
        group=group,
        versus=versus,
        rows=sum(test.people),
        group_rows=test.people[0] if group else None,
        share=test.share,
        value=test.value,
        low=test.low,
        high=test.high,
        overall=overall,
        p_value=test.p_value,
    )
