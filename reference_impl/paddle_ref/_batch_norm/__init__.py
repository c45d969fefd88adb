"""Batch norm with Paddle's conventions, on one process or many."""
