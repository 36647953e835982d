"""The replay law for `cast`, `inject` and `flatten`."""

from dataclasses import replace

import pytest

from feeds import field
from laws import Case
from scenarios import ShapingChain
from test_format_laws import CONVERSIONS, run_and_check, seeds


class NestedCase(Case):
    """Each table has a document too, whose members come and go."""

    def __init__(self, source, seed):
        super().__init__(source, None, seed, ShapingChain)
        if not any("flatten" in step for step in self.steps):
            self.steps.append({"flatten": {}})
        self.producer.sparse = True  # A member that a row lacks is NULL.

    def _tables(self, rng):
        meta = {"meta": field("struct", optional=True)}
        return [replace(t, columns=t.columns | meta, schemas=False) for t in super()._tables(rng)]


@pytest.mark.parametrize("seed", seeds(50))
@pytest.mark.parametrize("source", dict(CONVERSIONS))
def test_within_a_format_and_across(tailrace, source, seed):
    targets = [target for other, target in CONVERSIONS if other == source]
    target = targets[seed % len(targets)] if seed % 3 == 2 else None
    run_and_check(tailrace, Case(source, target, seed, ShapingChain), seed)


@pytest.mark.parametrize("seed", seeds(30))
@pytest.mark.parametrize("source", ["postgresql", "mysql", "maxwell", "mongodb", "json"])
def test_with_nested_values(tailrace, source, seed):
    run_and_check(tailrace, NestedCase(source, seed), seed)
