"""A short run of the kills that `benchmarks.kills` makes a thousand of."""

import pytest

from tests.core.operating.kills import kill_and_check

KILLS = 100


@pytest.mark.slow
async def test_every_announced_change_is_kept_and_none_counts_twice(url, tmp_path):
    counts = await kill_and_check(tmp_path, url, KILLS, longest=0.04)
    assert min(counts["commands"], counts["timers"], counts["whispers"]) >= KILLS // 5
