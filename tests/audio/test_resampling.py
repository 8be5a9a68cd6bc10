import pickle

import numpy as np
import pytest
import soxr

from tagstream_plugins.tokenizers.resampling import Resampler


@pytest.mark.parametrize("rate", [1_000, 8_000, 11_025, 44_100, 44_101, 192_000])
def test_pickling_at_any_moment_loses_and_repeats_nothing(rate):
    random = np.random.default_rng(rate)
    samples = random.uniform(-0.5, 0.5, 3 * rate + 9000)
    resampler, made = Resampler(rate, 16_000), []
    for block in np.split(samples, np.sort(random.integers(len(samples), size=12))):
        resampler = pickle.loads(pickle.dumps(resampler))
        made.append(resampler.resample(block, False))
    made.append(resampler.resample(np.empty(0), True))
    np.testing.assert_allclose(
        np.concatenate(made), soxr.resample(samples, rate, 16_000), atol=1e-4
    )
