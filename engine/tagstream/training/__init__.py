"""Back-propagation through time. Only this package needs PyTorch, which sees only arrays."""

IGNORED = -100  # a target that counts for nothing in training
