"""Tables of prices: their cells, their layout, and reading them whole or line by line."""
