"""The three clipping formulas, and what all generations of classes share."""
