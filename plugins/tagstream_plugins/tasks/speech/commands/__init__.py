"""Voice control: lists of phrases, grammars with slots, and wake words.

phrases, templates -> grammar -> compiling -> a word graph, and a labeller that judges and parses
"""
