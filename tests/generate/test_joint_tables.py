"""The shipped `joint` tables agree with their plans and with their `core` tables."""

import pytest

from nasnoise_bench.generate.planning.plan_file import read_plan
from nasnoise_bench.space import get_space
from nasnoise_bench.store import KEY, open_table, shipped_names
from nasnoise_bench.store.rows import jobs_of

JOINT = [name for name in shipped_names() if name.endswith("-joint")]
# The values that the profile gives every training of a `core` table.
AS_IN_CORE = "+learning_rate=0.2+momentum=0.9+warp_probability=0.2+weight_decay=3e-05"


@pytest.mark.parametrize("name", JOINT)
def test_every_row_is_planned(name):
    assert set(jobs_of(open_table(name).read(KEY))) <= set(read_plan(name)[1].jobs())


# hippocampus-core has another profile.
@pytest.mark.parametrize("name", [name for name in JOINT if name != "hippocampus-joint"])
def test_a_training_that_core_also_has_gives_the_same_dice(name):
    columns = [*KEY, "dice", "test_dice"]
    joint, core = (
        open_table(table).read(columns).to_pandas().astype({"arch": str})
        for table in (name, name.replace("joint", "core"))
    )
    joint["arch"] = joint["arch"].str.removesuffix(AS_IN_CORE)
    shared = joint.merge(core, on=list(KEY))
    networks = {arch.partition("+")[0] for arch in get_space("joint").architectures}
    assert set(shared["arch"]) == networks & set(core["arch"]) != set()
    assert shared["dice_x"].equals(shared["dice_y"])
    assert shared["test_dice_x"].equals(shared["test_dice_y"])
