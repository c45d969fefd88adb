"""Starts a script in a Paddle whose SyncBatchNorm computes on a CPU, over Paddle's own collectives.

Only the layer's forward pass is replaced. It tests the launcher, and says nothing about the kernel.
"""

import runpy
import sys

import paddle


def summed(tensor):
    total = tensor.detach().clone()
    if paddle.distributed.get_world_size() > 1:
        paddle.distributed.all_reduce(total)
    return total


class SumOverRanks(paddle.autograd.PyLayer):
    @staticmethod
    def forward(context, tensor):
        return summed(tensor)

    @staticmethod
    def backward(context, grad):
        return summed(grad)


def forward(self, x):
    axis = 1 if self._data_format[1] == "C" else x.ndim - 1
    others = [n for n in range(x.ndim) if n != axis]
    shape = [-1 if n == axis else 1 for n in range(x.ndim)]
    mean, variance = self._mean, self._variance
    if self.training:
        count = summed(paddle.to_tensor([float(x.numpy().size // x.shape[axis])]))
        mean = SumOverRanks.apply(x.sum(others)) / count
        variance = SumOverRanks.apply((x - mean.reshape(shape)).square().sum(others)) / count
        for running, batch in ((self._mean, mean), (self._variance, variance)):
            running.set_value(self._momentum * running + (1 - self._momentum) * batch.detach())
    gain = self.weight / (variance + self._epsilon).sqrt()
    return (x - mean.reshape(shape)) * gain.reshape(shape) + self.bias.reshape(shape)


if __name__ == "__main__":
    paddle.nn.SyncBatchNorm.forward = forward
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
