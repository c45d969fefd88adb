"""Plants in the reference whichever fault the file $PLANTED_FAULT names at the time of a call."""

import os
from pathlib import Path


def plant(fault, owner, name):
    def replace(wrong):
        right = getattr(owner, name)

        def either(*arguments):
            is_on = Path(os.environ["PLANTED_FAULT"]).read_text() == fault
            return wrong(right, *arguments) if is_on else right(*arguments)

        setattr(owner, name, either)

    return replace


def plant_all():
    import torch.distributed as dist

    from paddle_ref._batch_norm import kernels, local, synchronized
    from paddle_ref._batch_norm.peers import Peers

    plant("no synchronization", Peers, "exist")(lambda right, peers: False)
    plant("forward only", Peers, "sum_")(lambda right, peers, own: own.mul_(dist.get_world_size()))

    @plant("ranks weighted equally", Peers, "gather")
    def equal_counts(right, peers, own):
        everyone = right(peers, own)
        everyone[:, 0] = everyone[:, 0].mean()
        return everyone

    @plant("local running statistics", synchronized, "normalize_batch")
    def own_moments(right, x, *rest):
        y, moments = right(x, *rest)
        own = (
            kernels.mean_and_variance(x.detach()) if x.numel() else (moments.mean, moments.variance)
        )
        return y, local.Moments(moments.count, *own, moments.enough)

    @plant("summed parameter gradients", synchronized, "normalize_batch")
    def summed(right, x, weight, bias, *rest):
        weight, bias = weight + 0, bias + 0
        for parameter in (weight, bias):
            parameter.register_hook(lambda grad: dist.all_reduce(grad))
        return right(x, weight, bias, *rest)

    @plant("mean of squares", synchronized, "_joint_moments")
    def cancelling(right, *arguments):
        counts, exact = right(*arguments)
        squares = (exact.variance + exact.mean.square()).float()
        variance = squares - exact.mean.float().square()
        return counts, local.Moments(exact.count, exact.mean, variance.double(), exact.enough)


if "PLANTED_FAULT" in os.environ:
    plant_all()
