"""tagstream.hmm beside hmmlearn: `python -m benchmarks.hmm`."""

import logging
from functools import partial

import numpy as np
from hmmlearn.hmm import GaussianHMM

from benchmarks.harness import data_folder, seconds, table
from tagstream.hmm import HMM, Gaussian

DIMENSIONS, ITERATIONS = 3, 10
STEPS = {2: 100_000, 4: 100_000, 16: 30_000, 64: 10_000}


def random_model(states: int, random: np.random.Generator, stay: float = 0.8) -> HMM:
    """Overlapping states that tend to stay, with no transition ruled out."""
    transitions = stay * np.eye(states) + (1 - stay) * random.dirichlet(np.ones(states), states)
    shape = (states, DIMENSIONS)
    emissions = Gaussian(random.normal(0, 2, shape), random.uniform(0.5, 1.5, shape))
    return HMM(np.full(states, 1 / states), transitions, emissions)


def peer(model: HMM, implementation: str) -> GaussianHMM:
    twin = GaussianHMM(
        len(model.start),
        n_iter=ITERATIONS,
        tol=-np.inf,
        init_params="",
        covars_prior=0,
        implementation=implementation,
    )
    twin.startprob_, twin.transmat_ = model.start.copy(), model.transitions.copy()
    twin.means_, twin.covars_ = model.emissions.means.copy(), model.emissions.variances.copy()
    return twin


def compare(states: int, steps: int) -> list[list[object]]:
    random = np.random.default_rng(states)
    truth, guess = random_model(states, random), random_model(states, random)
    x, _ = truth.sample(steps, seed=0)
    # Its two implementations decode alike, so a short trial only has to pick the faster fit.
    faster = min(
        ("log", "scaling"), key=lambda name: seconds(lambda: peer(guess, name).fit(x[:2000]), 1)
    )
    ours = partial(guess.refine, x, ITERATIONS, tolerance=0)
    gap = abs(ours().emissions.means - peer(guess, faster).fit(x).means_).max()
    twin = peer(truth, faster)
    differing = (truth.decode(x) != twin.decode(x)[1]).sum()
    jobs = [
        ("fit", ours, lambda: peer(guess, faster).fit(x), f"means within {gap:.0e}"),
        ("decode", partial(truth.decode, x), partial(twin.decode, x), f"{differing} steps differ"),
    ]
    rows = []
    for job, one, other, agreement in jobs:
        mine, theirs = seconds(one), seconds(other, warm_up=False)
        times = [f"{mine * 1e3:.1f}", f"{theirs * 1e3:.1f}", f"{theirs / mine:.1f}×"]
        rows.append([job, states, f"{steps:,}", *times, agreement])
    return rows


def decode_noise(states: int = 64, steps: int = 100_000) -> list[object]:
    """The hardest case for skipping moves: no state tends to stay, or fits the data."""
    random = np.random.default_rng(0)
    model, x = random_model(states, random, stay=0), random.normal(size=(steps, DIMENSIONS))
    twin = peer(model, "log")
    differing = (model.decode(x) != twin.decode(x)[1]).sum()
    mine, theirs = seconds(partial(model.decode, x)), seconds(partial(twin.decode, x), 3, False)
    times = [f"{mine * 1e3:.1f}", f"{theirs * 1e3:.1f}", f"{theirs / mine:.1f}×"]
    return ["decode noise", states, f"{steps:,}", *times, f"{differing} steps differ"]


def main() -> None:
    data_folder()
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    rows = [row for states, steps in STEPS.items() for row in compare(states, steps)]
    table(
        f"HMM: {DIMENSIONS} Gaussian dimensions, {ITERATIONS} EM steps from the same start",
        ["Job", "States", "Steps", "tagstream ms", "hmmlearn ms", "Speed-up", "Agreement"],
        [*sorted(rows, key=lambda row: row[0] != "fit"), decode_noise()],
    )


if __name__ == "__main__":
    main()
