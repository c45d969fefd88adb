# Runs on: 3.3.1
from paddle import fluid

print(fluid)
