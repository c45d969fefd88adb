"""Run by real Paddle: prints the median milliseconds of a global-norm clip of the given sizes."""

import statistics
import sys
import time

import paddle

pairs = [(paddle.zeros([1]), paddle.randn([int(size)])) for size in sys.argv[1:]]
times = []
for turn in range(18):
    clip = paddle.nn.ClipGradByGlobalNorm(0.99**turn)
    start = time.perf_counter()
    clip(pairs)
    times.append(time.perf_counter() - start)
print(statistics.median(times[3:]) * 1e3)
