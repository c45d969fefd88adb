"""LoD sequences."""
