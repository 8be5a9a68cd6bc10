"""A small assistant, with a lamp and a timer. Say "hey Jarvis", and then a command."""

import threading

import tagstream

SENTENCES = {
    "Lamp": ["turn {switch:level} the lamp", "set the lamp to {0..100:level} percent"],
    "Timer": ["(set|start) a timer for {1..90:amount} {unit}"],
    "Quit": ["goodbye"],
}
GRAMMAR = {
    "intents": {name: {"data": [{"sentences": own}]} for name, own in SENTENCES.items()},
    "lists": {
        "switch": {"values": [{"in": "on", "out": 100}, {"in": "off", "out": 0}]},
        "unit": {"values": [{"in": "second[s]", "out": 1}, {"in": "minute[s]", "out": 60}]},
    },
    "skip_words": ["please"],
}


def say(words):
    print(words, flush=True)


def start_timer(amount, unit):
    timer = threading.Timer(amount * unit, say, ["\aTime is up."])
    timer.daemon = True
    timer.start()
    say(f"Timer set for {amount * unit} seconds.")


try:
    with tagstream.listen("en-commands", wake="hey jarvis", grammar=GRAMMAR) as heard:
        say(
            'Say "hey Jarvis", then "turn on the lamp", "set a timer for ten seconds" or "goodbye".'
        )
        for label in heard:
            match label.tag:
                case "wake":
                    say("Yes?")
                case "Lamp":
                    say(f"The lamp is at {label.extra['slots']['level']}%.")
                case "Timer":
                    start_timer(**label.extra["slots"])
                case "Quit":
                    break
except tagstream.TagstreamError as error:
    raise SystemExit(error) from None
except KeyboardInterrupt:
    pass
