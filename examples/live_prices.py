"""Call each move of a live price feed, and keep score.

Replace `feed` with your broker's or exchange's ticks. Any program that prints one price a line
works too: `your-feed | tagstream tag trend`.
"""

import random
import sys
import time
from datetime import datetime
from itertools import islice

import tagstream
from tagstream_plugins.tokenizers.prices import Ticks


def feed(seed=1):
    """A made-up market whose drift now and then turns round. Real ones are far less kind."""
    dice, price, drift = random.Random(seed), 100.0, 0.001
    while True:
        drift *= -1 if dice.random() < 0.03 else 1
        price *= 1 + dice.gauss(drift, 0.0015)
        yield round(price, 2)


def main(pause):
    prices, stream = feed(), tagstream.load("trend").stream()
    last = stream.feed(list(islice(prices, 1000)))[-1]  # warm up on history
    right = scored = 0
    for price in islice(prices, 200):
        for call in stream.feed(Ticks([price], [datetime.now()])):  # none if the price is bad
            if price != float(last.text):
                scored += 1
                right += (last.tag == "up") == (price > float(last.text))
            print(
                f"{call.extra['time']:%X}  {price:7.2f}  next: {call.tag:4} {call.confidence:.0%}"
                f"  regime: {call.extra['regime']:4}  right so far: {right}/{scored}"
            )
            last = call
        time.sleep(pause)


if __name__ == "__main__":
    main(pause=float(sys.argv[1]) if sys.argv[1:] else 0.1)
