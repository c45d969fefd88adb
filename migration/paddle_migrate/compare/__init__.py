"""``paddle-migrate compare``: runs a script and its migration for a few steps, side by side.

``probe`` watches each script inside its own interpreter. The other modules run here.
"""
