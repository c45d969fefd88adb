"""The tiny models of the examples, written to run on every release from 1.6 to 3.3."""

import argparse
import atexit

import numpy as np
import paddle

OLD = not hasattr(paddle, "enable_static")
if OLD:
    from paddle import fluid

    static, Layer, Attr = fluid, fluid.dygraph.Layer, fluid.ParamAttr
    Assign, L2Decay = fluid.initializer.NumpyArrayInitializer, fluid.regularizer.L2Decay
    total, tensor = fluid.layers.reduce_sum, fluid.dygraph.to_variable
    create_parameter, place = fluid.layers.create_parameter, fluid.CPUPlace()
else:
    static, Layer, Attr = paddle.static, paddle.nn.Layer, paddle.ParamAttr
    Assign, L2Decay = paddle.nn.initializer.Assign, paddle.regularizer.L2Decay
    total, tensor = lambda x: paddle.sum(x), paddle.to_tensor  # 3.3's old IR replaces it.
    create_parameter, place = paddle.static.create_parameter, paddle.CPUPlace()

args = argparse.Namespace(max_norm=1.0, momentum=0.9, use_gpus=False)
IMAGES = (np.arange(16, dtype="float32").reshape(2, 2, 2, 2) % 7 - 3) / 2
_guards, _static_parameters = [], []


def _attr(name, values, **options):
    return Attr(name=name, initializer=Assign(np.array(values, "float32")), **options)


def _use_dygraph():
    if OLD and not _guards:
        _guards.append(fluid.dygraph.guard(place))
        _guards[0].__enter__()
        # 1.7.2 crashes or hangs if the process ends inside the guard.
        atexit.register(_guards[0].__exit__, None, None, None)


def _print(label, values):
    print(label, *(f"{value:.7g}" for value in np.ravel(values)))


def prepare():
    """Stands for a function of another file, which may or may not create parameters."""


def loss(model):
    """The gradients start as [3, -4] and [12], so their global norm is 13."""
    return (total(model.weight * model.weight) + total(model.bias * model.bias)) * 0.5


def dygraph_model(bias_decay=None):
    _use_dygraph()
    model = Layer()
    decay = None if bias_decay is None else L2Decay(bias_decay)
    model.weight = model.create_parameter(shape=[2], attr=_attr("weight", [3, -4]))
    model.bias = model.create_parameter(shape=[1], attr=_attr("bias", [12], regularizer=decay))
    return model


def static_loss():
    weight = create_parameter([2], "float32", attr=_attr("weight", [3, -4]))
    bias = create_parameter([1], "float32", attr=_attr("bias", [12]))
    _static_parameters[:] = [weight, bias]
    return loss(argparse.Namespace(weight=weight, bias=bias))


def train(loss, main=None, startup=None):
    executor = static.Executor(place)
    executor.run(startup or static.default_startup_program())
    for _ in range(3):
        executor.run(main, fetch_list=[loss])
    show_static()


def show_static():
    for param in _static_parameters:
        _print(param.name, static.global_scope().find_var(param.name).get_tensor())


def show(model):
    for param in model.parameters():
        _print(param.name, param.numpy())


def show_clipped(model, clip):
    """Clip the model's values as if they were its gradients."""
    for param, grad in clip([(p, tensor(p.numpy())) for p in model.parameters()]):
        _print(param.name, grad.numpy())


def Conv2D(channels):
    attr = _attr(None, np.arange(channels**2).reshape(channels, channels, 1, 1) - 1.5)
    if OLD:
        return fluid.dygraph.Conv2D(channels, channels, 1, param_attr=attr)
    return paddle.nn.Conv2D(channels, channels, 1, weight_attr=attr)


def show_layer(build):
    """Some of the output in training mode, and then in evaluation mode."""
    _use_dygraph()
    layer = build()
    _print("train", layer(tensor(IMAGES)).numpy()[0, :, 0])
    layer.eval()
    _print("eval", layer(tensor(IMAGES)).numpy()[0, :, 0])


def show_program(model, build_strategy):
    output = model(static.data("images", IMAGES.shape, "float32"))
    executor = static.Executor(place)
    executor.run(static.default_startup_program())
    program = static.default_main_program()
    if not paddle.__version__.startswith("3."):  # 3.3 cannot compile a program of its new IR.
        program = static.CompiledProgram(program, build_strategy=build_strategy)
    _print("train", executor.run(program, {"images": IMAGES}, [output])[0][0, :, 0])
