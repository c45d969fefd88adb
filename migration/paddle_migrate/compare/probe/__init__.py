"""Runs inside the user's interpreter, and writes down what a training script does.

It works on Python 3.7 with the standard library and NumPy, and imports nothing of paddle_migrate.
It never imports Paddle or torch: scripts set ``FLAGS_*`` before they do. ``on_paddle`` and
``on_torch`` hook each framework, and the other modules serve both.
"""
