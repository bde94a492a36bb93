"""pytest-benchmark groups: each kind of race at its first headline size, beside its rivals."""

from functools import lru_cache

import pytest

pytest.importorskip("numba", reason='the rivals need the extra "bench"')
pytest.importorskip("jax", reason='the rivals need the extra "bench"')

from races import KINDS


@lru_cache
def jobs(name):
    """Return each contender's job, once they have been seen to agree."""
    kind = KINDS[name]
    race = kind.build(kind.sizes[0].rows // 10, kind.sizes[0].dim)
    race.check()
    return {"fastol": race.ours, **race.rivals}


@pytest.mark.parametrize(("name", "contender"), [(n, c) for n in KINDS for c in jobs(n)])
def test_race(benchmark, name, contender):
    benchmark.group = f"race: {name} d={KINDS[name].sizes[0].dim}"
    benchmark.pedantic(jobs(name)[contender], rounds=7, warmup_rounds=1)
