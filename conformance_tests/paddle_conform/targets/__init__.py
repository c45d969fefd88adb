"""What answers a case: real Paddle, the reference, an adapter, or a recording."""
