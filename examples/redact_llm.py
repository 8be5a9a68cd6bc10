"""Redact a language model's reply while it is being written. Needs transformers and torch.

python examples/redact_llm.py "The meeting was chaired by"
"""

import sys
from threading import Thread

from transformers import AutoModelForCausalLM, AutoTokenizer, TextIteratorStreamer, set_seed

import tagstream

NAME = "distilbert/distilgpt2"
prompt = " ".join(sys.argv[1:]) or "Maria Lopez (maria@example.com) spoke to the senator,"

tokenizer, model = AutoTokenizer.from_pretrained(NAME), AutoModelForCausalLM.from_pretrained(NAME)
set_seed(0)
chunks = TextIteratorStreamer(tokenizer, timeout=60, skip_special_tokens=True)
settings = {"max_new_tokens": 60, "do_sample": True, "pad_token_id": tokenizer.eos_token_id}
inputs = tokenizer(prompt, return_tensors="pt")
Thread(target=model.generate, kwargs={**inputs, **settings, "streamer": chunks}).start()

for piece in tagstream.redact(chunks, numbered=True):
    print(piece, end="", flush=True)
print()
