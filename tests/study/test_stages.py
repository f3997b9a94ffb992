import pytest
from support import camera

import cdlace
from cdlace.study.benchmark.stages import shares


@pytest.mark.parametrize(
    ("solver", "absent"), [("fast", {"lemma_3_1", "lemma_3_2"}), ("fbpgm", {"descent"})]
)
def test_each_solver_shows_up_in_its_own_stages(solver, absent):
    found = shares(
        lambda: cdlace.learn([camera()], n_filters=4, filter_size=5, solver=solver, max_iter=4)
    )
    assert {stage for stage, share in found.items() if share <= 0} == absent
