"""A lamp that obeys your voice. Say one of the phrases; "goodbye" ends the program."""

import tagstream

CHANGES = {
    "lights on": lambda level: 100,
    "lights off": lambda level: 0,
    "brighter": lambda level: min(level + 25, 100),
    "make it darker": lambda level: max(level - 25, 0),
}

level = 0
try:
    with tagstream.listen("en-commands", phrases=[*CHANGES, "goodbye"]) as heard:
        print("Say:", ", ".join(CHANGES), "or goodbye", flush=True)
        for label in heard:
            if label.text == "goodbye":
                break
            level = CHANGES[label.text](level)
            print(f"{label.text}: the lamp is at {level}%", flush=True)
except tagstream.TagstreamError as error:
    raise SystemExit(error) from None
except KeyboardInterrupt:
    pass
