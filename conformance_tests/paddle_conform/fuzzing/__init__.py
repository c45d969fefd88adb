"""``paddle-conform fuzz``: seeded random cases, put to two live targets."""
