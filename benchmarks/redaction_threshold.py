"""Redaction's leaks against its excess at each threshold, on the dev splits."""

from benchmarks.harness import data_folder, table
from benchmarks.redaction_measures import passages, tally_tagstream

THRESHOLDS = (0.5, 0.3, 0.2, 0.15, 0.1, 0.05, 0.01)


def main() -> None:
    data = data_folder()
    for name in ("UNER EWT", "WNUT17", "Broad Twitter"):
        dev = passages(data, name, "dev")
        rows = [[value, *tally_tagstream(dev, threshold=value).cells()] for value in THRESHOLDS]
        table(f"Redaction: {name} dev", ["Threshold", "Names leaked", "Other words removed"], rows)


if __name__ == "__main__":
    main()
