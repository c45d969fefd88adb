"""An adapter for Optax's clipping and Flax's batch norm. Each rank is a CPU device."""

import flax.linen as nn
import jax
import numpy as np
import optax

# These must be set before JAX computes anything.
jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_num_cpu_devices", 3)
jax.config.update("jax_enable_x64", True)  # Or float64 silently becomes float32.
jax.config.update("jax_disable_most_optimizations", True)  # Tiny inputs: compiling is the cost.


def clipping(method, min=None, max=None, clip_norm=None):
    if method == "clip_by_global_norm":
        return optax.clip_by_global_norm(clip_norm)
    if method == "clip_by_norm":  # The global norm of one gradient at a time.
        clip = optax.clip_by_global_norm(clip_norm)
        return optax.stateless_with_tree_map(lambda g, _: clip.update(g, clip.init(g))[0])
    if min == -max:
        return optax.clip(max)
    return optax.stateless(lambda grads, _: optax.tree.clip(grads, min, max))


def clipped(transform, grads, need_clip, bfloat16):
    if bfloat16:
        grads = optax.tree.cast(grads, jax.numpy.bfloat16)
    transform = optax.masked(transform, need_clip)
    return jax.jit(transform.update)(grads, transform.init(grads))[0]


def layer_step(weight, bias, mean, variance, training, channel_axis, **options):
    """A function that takes one batch forward and, given `dy`, backward."""
    # `momentum` and `epsilon` mean the same as in Paddle.
    layer = nn.BatchNorm(use_running_average=not training, axis=channel_axis, **options)

    def step(x, dy, mask=None):
        def forward(x, scale, bias):
            params, stats = {"scale": scale, "bias": bias}, {"mean": mean, "var": variance}
            return layer.apply({"params": params, "batch_stats": stats}, x, mask=mask, mutable=True)

        y, backward, new = jax.vjp(forward, x, weight, bias, has_aux=True)
        result = {"y": y, "mean": new["batch_stats"]["mean"], "variance": new["batch_stats"]["var"]}
        if dy is not None:
            result["dx"], result["d_weight"], result["d_bias"] = backward(dy)
        return result

    return step


def padded(batches):
    """The devices need one shape, so short batches get rows of zeros."""
    size = max(len(batch) for batch in batches)
    return np.stack([np.pad(b, [(0, size - len(b))] + [(0, 0)] * (b.ndim - 1)) for b in batches])


class Adapter:
    name = "optax-flax"

    def clip_by_value(self, grads, need_clip, min, max, bfloat16=False):
        return clipped(clipping("clip_by_value", min, max), grads, need_clip, bfloat16)

    def clip_by_norm(self, grads, need_clip, clip_norm, bfloat16=False):
        return clipped(clipping("clip_by_norm", clip_norm=clip_norm), grads, need_clip, bfloat16)

    def clip_by_global_norm(self, grads, need_clip, clip_norm, bfloat16=False):
        return clipped(optax.clip_by_global_norm(clip_norm), grads, need_clip, bfloat16)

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
        groups=None,
    ):
        # jax.grad gives zeros for a weight that was not used.
        grads = [np.zeros_like(w) if g is None else g for w, g in zip(weights, grads, strict=True)]
        clips = []
        for group in groups or [{"indices": range(len(weights)), "clip": None}]:
            mask = [on and index in group["indices"] for index, on in enumerate(need_clip)]
            clips.append(optax.masked(clipping(**(group["clip"] or clip)), mask))
        decay = optax.add_decayed_weights(weight_decay)
        rule = {
            "sgd": [decay, optax.sgd(learning_rate)],
            "momentum": [decay, optax.sgd(learning_rate, momentum=0.9)],
            "adam": [decay, optax.adam(learning_rate, eps=epsilon)],
            "adamw": [optax.adamw(learning_rate, eps=epsilon, weight_decay=weight_decay)],
        }[optimizer]
        chain = optax.chain(*clips, *rule)

        @jax.jit
        def step(weights, grads):
            updates, _ = chain.update(grads, chain.init(weights), weights)
            return optax.apply_updates(weights, updates)

        return {"weights": step(weights, grads)}

    def batch_norm(self, x, dy, **settings):
        return jax.jit(layer_step(**settings))(x, dy)

    def sync_batch_norm(self, x, dy, **settings):
        step = layer_step(**settings, axis_name="ranks")
        mask = padded([np.ones(batch.shape, bool) for batch in x])
        inputs = padded(x), None if dy is None else padded(dy), None if mask.all() else mask
        stacked = jax.device_get(jax.pmap(step, "ranks")(*inputs))
        results = [{key: value[rank] for key, value in stacked.items()} for rank in range(len(x))]
        for result, batch in zip(results, x, strict=True):
            for key in result.keys() & {"y", "dx"}:
                result[key] = result[key][: len(batch)]
        return results
