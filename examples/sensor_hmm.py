"""Learn a pump's states from unlabelled readings, then follow it live and spot an odd reading."""

from tagstream.hmm import HMM, Gaussian

# A stand-in for real sensors: each reading is a current (A) and a vibration (mm/s).
pump = HMM(
    start=[1, 0, 0],
    transitions=[[0.96, 0.04, 0], [0.02, 0.95, 0.03], [0.02, 0.05, 0.93]],
    emissions=Gaussian([[0.5, 0.2], [6, 2], [8, 4.5]], [[0.04, 0.01], [0.6, 0.3], [1, 1]]),
)
days = [pump.sample(1000, seed=day)[0] for day in range(7)]

model = HMM.fit(days, states=3)
names = ["idle", "running", "straining"]  # `fit` orders states by their first mean: the current

today, _ = pump.sample(300, seed=7)
today[200] = [1.0, 9.0]  # shaking hard while drawing no current

stream, state = model.stream(), None
for minute, reading in enumerate(today):
    before = stream.log_likelihood
    for label in stream.feed(reading):  # final labels, a step or two behind
        if label.extra["state"] != state:
            state = label.extra["state"]
            print(f"{label.start:4}  {names[state]} ({label.confidence:.0%})")
    if stream.log_likelihood - before < -20:  # known at once
        print(f"{minute:4}  reading {reading} is unlike anything seen")
print("expected next reading:", stream.predict().round(1))
