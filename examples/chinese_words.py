"""Cut Chinese into words, with and without a dictionary, then tag them and find people."""

import tagstream

TEXT = "王小明在云杉智库写了3篇报告。"

words = tagstream.load("zh-words")
for model in (words, words.using(dictionary=["云杉智库"])):
    print(" | ".join(label.text for label in model.tag(TEXT)))

for name in ("zh-pos", "zh-names"):
    print(*(f"{label.text}/{label.tag}" for label in tagstream.load(name).tag(TEXT)))
