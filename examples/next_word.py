"""Count a bigram model from four sentences, then suggest the next word as each one is typed."""

import tagstream

sentences = ["我 爱 祖国", "我 爱 人民", "我 喜欢 机器 学习", "我 愿意 学习"]
model = tagstream.train("next-word", [sentence.split() for sentence in sentences], order=2)

stream = model.stream(top=3)
for typed in ["我 ", "喜欢 ", "学习 "]:
    for label in stream.feed(typed):
        suggestions = ", ".join(f"{word} {p:.0%}" for word, p in label.extra["next"].items())
        print(f"{label.text} had a chance of {label.extra['probability']:.0%}; next: {suggestions}")
