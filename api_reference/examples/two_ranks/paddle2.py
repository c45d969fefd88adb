# Needs GPUs
import paddle
import paddle.distributed as dist


def work():
    dist.init_parallel_env()
    layer = paddle.nn.SyncBatchNorm(1)
    batches = [[[0.0], [2.0]], [[4.0], [6.0]]]  # Together: mean 3, variance 5.
    y = layer(paddle.to_tensor(batches[dist.get_rank()]))
    if dist.get_rank() == 0:
        print("output:", y.numpy().ravel().round(4))
        print("running:", layer._mean.numpy().round(4), layer._variance.numpy().round(4))


if __name__ == "__main__":
    dist.spawn(work, nprocs=2)
