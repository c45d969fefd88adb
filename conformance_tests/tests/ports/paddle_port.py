"""A thin adapter over real Paddle 2.x and 3.x. It adds no checks and mends no bugs."""

import unittest

import numpy as np
import paddle
from paddle import nn

FORMATS = {1: ("NCL", "NLC"), 2: ("NCHW", "NHWC"), 3: ("NCDHW", "NDHWC")}
CLIPS = {
    "clip_by_value": nn.ClipGradByValue,
    "clip_by_norm": nn.ClipGradByNorm,
    "clip_by_global_norm": nn.ClipGradByGlobalNorm,
}


def make_clip(clip):
    return clip and CLIPS[clip["method"]](**{k: v for k, v in clip.items() if k != "method"})


def parameter(value, **attr):
    made = paddle.create_parameter(
        list(value.shape), str(value.dtype), attr=paddle.ParamAttr(**attr)
    )
    made.set_value(value)
    return made


def array(grad):
    return grad if grad is None or isinstance(grad, np.ndarray) else grad.numpy()


def sparse_pair(values, rows, on):
    table = parameter(np.zeros((max(rows) + 1, *values.shape[1:]), values.dtype), need_clip=on)
    found = nn.functional.embedding(paddle.to_tensor(np.array(rows, "int64")), table, sparse=True)
    (found * paddle.to_tensor(values)).sum().backward()
    return table, table._grad_ivar()


def dense(table, grad):
    if not (
        (hasattr(grad, "is_selected_rows") and grad.is_selected_rows())
        or "SELECTED" in str(grad.type)
    ):
        return grad.numpy().reshape(grad.shape)  # In 2.5, numpy() gives a 0-d tensor a dimension.
    held = grad.value().get_selected_rows()
    values = np.array(held.get_tensor())
    result = np.zeros(table.shape, values.dtype)
    np.add.at(result, held.rows(), values)
    return result


def clipped(clip, grads, need_clip, sparse_rows, bfloat16):
    pairs = []
    for grad, on, rows in zip(grads, need_clip, sparse_rows or [None] * len(grads)):
        if rows is not None:
            pairs.append(sparse_pair(grad, rows, on))
            continue
        tensor = paddle.to_tensor(grad)
        owner = parameter(np.zeros(1, "float32"), need_clip=on)
        pairs.append((owner, tensor.astype("bfloat16") if bfloat16 else tensor))
    return [grad if bfloat16 else dense(owner, grad) for owner, grad in clip(pairs)]


class Adapter:
    name = "paddle-port"
    version = paddle.__version__

    def clip_by_value(self, grads, need_clip, min, max, sparse_rows=None, bfloat16=False):
        return clipped(nn.ClipGradByValue(max, min), grads, need_clip, sparse_rows, bfloat16)

    def clip_by_norm(self, grads, need_clip, clip_norm, sparse_rows=None, bfloat16=False):
        return clipped(nn.ClipGradByNorm(clip_norm), grads, need_clip, sparse_rows, bfloat16)

    def clip_by_global_norm(self, grads, need_clip, clip_norm, sparse_rows=None, bfloat16=False):
        return clipped(nn.ClipGradByGlobalNorm(clip_norm), grads, need_clip, sparse_rows, bfloat16)

    def optimizer_step(
        self,
        weights,
        grads,
        need_clip,
        clip,
        optimizer,
        learning_rate,
        weight_decay,
        epsilon=1e-8,
        rates=None,
        groups=None,
        backward_again=False,
    ):
        rates = rates or [1.0] * len(weights)
        params = [
            parameter(w, need_clip=on, learning_rate=rate)
            for w, on, rate in zip(weights, need_clip, rates)
        ]
        given = (
            params
            if groups is None
            else [  # A group's rate overwrites its parameters' own.
                dict(
                    {
                        "params": [params[i] for i in g["indices"]],
                        "learning_rate": rates[g["indices"][0]],
                    },
                    **({"grad_clip": make_clip(g["clip"])} if g["clip"] else {}),
                )
                for g in groups
            ]
        )
        kind, extra = {
            "sgd": ("SGD", {}),
            "momentum": ("Momentum", {"momentum": 0.9}),
            "adam": ("Adam", {"epsilon": epsilon}),
            "adamw": ("AdamW", {"epsilon": epsilon}),
        }[optimizer]
        stepper = getattr(paddle.optimizer, kind)(
            learning_rate,
            parameters=given,
            weight_decay=weight_decay,
            grad_clip=make_clip(clip),
            **extra,
        )

        def backward():
            terms = [
                (p * paddle.to_tensor(g)).sum() for p, g in zip(params, grads) if g is not None
            ]
            sum(terms[1:], terms[0]).backward()

        backward()
        stepper.step()
        if backward_again:
            backward()
        return {"weights": [p.numpy() for p in params], "grads": [array(p.grad) for p in params]}

    def make_batch_norm(
        self,
        dimensions,
        weight,
        bias,
        mean,
        variance,
        momentum,
        epsilon,
        training,
        channel_axis,
        frozen=(),
        use_global_stats=None,
        hook=False,
    ):
        extra = {} if use_global_stats is None else {"use_global_stats": use_global_stats}
        for name, value in (("weight", weight), ("bias", bias)):
            extra[name + "_attr"] = False if value is None else None
        paddle.set_default_dtype(str(mean.dtype))
        try:
            layer = getattr(nn, f"BatchNorm{dimensions}D")(
                len(mean),
                momentum,
                epsilon,
                data_format=FORMATS[dimensions][channel_axis == -1],
                **extra,
            )
        finally:
            paddle.set_default_dtype("float32")
        for name, value in (
            ("weight", weight),
            ("bias", bias),
            ("_mean", mean),
            ("_variance", variance),
        ):
            if value is not None:
                getattr(layer, name).set_value(value)
        for name in frozen:
            getattr(layer, name).stop_gradient = True
        layer.train() if training else layer.eval()
        if hook:
            layer.register_forward_post_hook(lambda layer, inputs, output: None)
        return layer

    def batch_norm(
        self,
        x,
        dy,
        weight,
        bias,
        mean,
        variance,
        momentum,
        epsilon,
        training,
        channel_axis,
        use_global_stats=None,
        frozen=(),
    ):
        layer = self.make_batch_norm(
            max(x.ndim - 2, 1),
            weight,
            bias,
            mean,
            variance,
            momentum,
            epsilon,
            training,
            channel_axis,
            frozen,
            use_global_stats,
        )
        x = paddle.to_tensor(x, stop_gradient=False)
        y = layer(x)
        result = {"y": y.numpy(), "mean": layer._mean.numpy(), "variance": layer._variance.numpy()}
        if dy is not None:
            (y * paddle.to_tensor(dy)).sum().backward()
            result.update(
                dx=array(x.grad), d_weight=array(layer.weight.grad), d_bias=array(layer.bias.grad)
            )
        return result

    def sync_batch_norm(
        self,
        x,
        dy,
        weight,
        bias,
        mean,
        variance,
        momentum,
        epsilon,
        training,
        channel_axis,
        use_global_stats=None,
        frozen=(),
        converted=False,
    ):
        raise unittest.SkipTest("SyncBatchNorm has no CPU kernel")

    def make_container(self, children):
        box = nn.Layer()
        box.count = len(children)
        for index, child in enumerate(children):
            setattr(box, f"child{index}", child)
        return box

    def convert_sync_batchnorm(self, model):
        return nn.SyncBatchNorm.convert_sync_batchnorm(model)

    def describe_layer(self, layer):
        if not hasattr(layer, "_mean"):
            return {"children": [getattr(layer, f"child{i}") for i in range(layer.count)]}
        held = {name: getattr(layer, name) for name in ("weight", "bias")}
        return dict(
            held,
            synchronized=isinstance(layer, nn.SyncBatchNorm),
            momentum=layer._momentum,
            epsilon=layer._epsilon,
            training=layer.training,
            mean=layer._mean,
            variance=layer._variance,
            channel_axis=1 if layer._data_format[1] == "C" else -1,
            frozen=[name for name, p in held.items() if p is not None and p.stop_gradient],
            use_global_stats=getattr(layer, "_use_global_stats", None),
            hooks=len(layer._forward_post_hooks),
            keys=list(layer.state_dict()),
            parameter_count=len(layer.parameters()),
        )

    def default_batch_norm(self, synchronized, args, affine=True):
        extra = {} if affine else {"weight_attr": False, "bias_attr": False}
        return (nn.SyncBatchNorm if synchronized else nn.BatchNorm1D)(*args, **extra)
