"""The Pareto front."""

import numpy as np
import pytest

import nasnoise_bench as nb
from nasnoise_bench.space import get_space
from nasnoise_bench.store.synthetic import write_synthetic_table


@pytest.fixture(scope="module")
def bench():
    return nb.load("hippocampus-core")


@pytest.mark.parametrize("cost", ["parameters", "flops", "seconds"])
def test_the_front_is_what_nothing_dominates(bench, cost):
    rows = bench.table.to_pandas().query(
        "partition < 6 and init_seed == order_seed == augment_seed == 5 * partition + fold"
    )
    means = rows.groupby("arch")[["dice", cost]].mean().loc[list(bench.space.architectures)]
    score, price = means.sort_values(cost).to_numpy().T
    no_worse = (score >= score[:, None]) & (price <= price[:, None])
    beaten = (no_worse & ~no_worse.T).any(axis=1)
    assert bench.pareto_front(cost) == tuple(means.sort_values(cost).index[~beaten])


def test_the_front_by_the_reference_cost():
    bench = nb.load("hippocampus-core")
    answers = [bench.query(arch, "all") for arch in bench.space.architectures]
    best_so_far, front = 0, []
    for answer in sorted(answers, key=lambda answer: (answer.cost, -answer.score)):
        front += [answer.arch] * (answer.score > best_so_far)
        best_so_far = max(best_so_far, answer.score)
    assert bench.pareto_front("cost") == tuple(front)


def test_only_networks_with_all_the_replicates_take_part(tmp_path):
    archs = sorted(get_space("core").sample_many(4))
    scores = np.repeat([[0.9], [0.7], [0.7], [0.6], [0.99]], 30, axis=1)
    scores[0, 29] = np.nan
    write_synthetic_table(tmp_path, [*archs, "mine"], scores, samples={"baseline": ["mine"]})
    bench = nb.load(tmp_path)
    assert bench.pareto_front() == tuple(archs[1:3])
    assert bench.pareto_front("flops", "cv", 5) == (archs[0],)
    with pytest.raises(nb.InputError, match="parameters, flops, seconds"):
        bench.pareto_front("memory")
    write_synthetic_table(tmp_path / "begun", archs[:1], scores[:1])
    with pytest.raises(nb.InputError, match="all 30 replicates"):
        nb.load(tmp_path / "begun").pareto_front()
