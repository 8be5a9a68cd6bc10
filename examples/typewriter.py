"""Prints a few letters at a time: python examples/typewriter.py | tagstream tag en-names"""

import time

TEXT = """\
GTC is hosted by Jensen Huang. This year Priya Raman opens the first day, and
Tomás Ferreira takes questions after lunch. If the projector fails, find
Chen Jiahui or Oluwaseun Adeyemi at the front desk.

ps: lunch is booked under sarah johnson, and PLEASE REMIND DAVID MILLER TO BRING THE BADGES.
"""

for at in range(0, len(TEXT), 3):
    print(TEXT[at : at + 3], end="", flush=True)
    time.sleep(0.06)
