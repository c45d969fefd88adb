"""Runs inside the user's interpreter, and writes down what a training script does.

It works on Python 3.7 with the standard library and NumPy, imports nothing of paddle_migrate, and
never imports Paddle: scripts set ``FLAGS_*`` before they do.
"""
