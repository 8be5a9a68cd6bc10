"""How plugins are found, and the options that they declare."""
