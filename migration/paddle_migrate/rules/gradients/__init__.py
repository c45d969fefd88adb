"""Gradients in dygraph mode: how they add up, where they stop, and which can be read."""
