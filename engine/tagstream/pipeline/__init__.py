"""Parts, and the models, streams and labels made of them."""
