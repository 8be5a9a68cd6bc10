"""Back-propagation through time. Only this package needs PyTorch, which sees only arrays."""
