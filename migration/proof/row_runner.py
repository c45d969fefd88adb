"""Runs the examples of the mapping tables under a real release, 1.7 to 3.3.

Usage: python row_runner.py MODE EXAMPLES.json

An example leaves its value in ``result``. Each printed outcome has that value's tensors, the
gradients of a mean of them for the inputs and the parameters, and what the example created: its
parameters, their names, and the keys that a checkpoint of it would have.
"""

import contextlib
import json
import os
import re
import sys
import tempfile

import numpy as np
import paddle

OLD = not hasattr(paddle, "enable_static")
if OLD:
    from paddle import fluid

    static, Layer, Attr, place = fluid, fluid.dygraph.Layer, fluid.ParamAttr, fluid.CPUPlace()
    Assign, fresh_names = fluid.initializer.NumpyArrayInitializer, fluid.unique_name.guard
    mean, tensor = fluid.layers.reduce_mean, fluid.dygraph.to_variable
    TENSORS = (fluid.framework.Variable, fluid.core.VarBase)
else:
    static, Layer, Attr, place = paddle.static, paddle.nn.Layer, paddle.ParamAttr, paddle.CPUPlace()
    Assign, fresh_names = paddle.nn.initializer.Assign, paddle.utils.unique_name.guard
    mean, tensor = paddle.mean, paddle.to_tensor
    TENSORS = (static.Variable, paddle.Tensor, getattr(getattr(paddle, "pir", 0), "Value", ()))


def values(*shape, phase=0.0):
    """Distinct numbers of both signs, the same on every release."""
    steps = np.arange(1, int(np.prod(shape)) + 1) * 2.4 + phase
    return np.round(np.sin(steps) * 2, 2).astype("float32").reshape(shape)


INPUTS = {
    "x": values(2, 3),
    "y": values(2, 3, phase=1),
    "row": values(3, phase=2),
    "column": values(2, phase=3),
    "matrix": values(3, 2, phase=4),
    "cube": values(2, 3, 2, phase=5),
    "image": values(1, 2, 3, 4),
    "volume": values(1, 1, 2, 3, 3),
    "positive": np.abs(values(2, 3)) + 0.5,
    "probs": np.array([[0.2, 0.3, 0.5], [0.6, 0.3, 0.1]], "float32"),
    "soft": np.array([[0.1, 0.1, 0.8], [0.0, 0.5, 0.5]], "float32"),
    "binary": np.array([[1, 0, 0], [0, 1, 1]], "float32"),
    "label": np.array([[2], [1]], "int64"),
    "index": np.array([1, 0, 1], "int64"),
    "ids": np.array([[1, 0, 3], [2, 1, 1]], "int64"),
    "ids_column": np.array([[[1], [0], [3]], [[2], [1], [1]]], "int64"),
    "mask": values(2, 3) > 0,
    "other_mask": values(2, 3, phase=1) > 0,
    "edges": np.array([[0, 1, -1, 0.5, 6, 3], [1, 1, 0, -0.5, -3, 0]], "float32"),
    "other_edges": np.array([[0, 1, 2, 0.5, -6, 1], [1, -1, 2, -0.5, -3, 0]], "float32"),
    "signed": np.array([[7, -7, 0], [-4, 5, -1]], "int64"),
    "divisors": np.array([[2, 2, -3], [-3, -2, 4]], "int64"),
}
TARGETS = ("soft", "binary")


def weights(*shape, **options):
    return Attr(initializer=Assign(values(*shape, phase=len(shape)) / 2), **options)


def initialised(shape, initializer):
    return Layer().create_parameter(shape=shape, attr=Attr(initializer=initializer))


def rates(schedule):
    """The learning rates of the first steps, from a schedule or a tensor of the program."""
    found, executor = [], static.Executor(place)
    if not callable(schedule):
        executor.run(static.default_startup_program())
    for _ in range(7):
        rate = schedule() if callable(schedule) else executor.run(fetch_list=[schedule])[0]
        found.append(np.ravel(rate.numpy() if hasattr(rate, "numpy") else rate)[0])
        if hasattr(schedule, "epoch"):
            schedule.epoch()
        elif hasattr(schedule, "last_epoch"):
            schedule.step()
    return np.array(found, "float64")


def leaves(result):
    if isinstance(result, (list, tuple)):
        return [leaf for item in result for leaf in leaves(item)]
    return [result]


def described(value, random):
    if value is None or isinstance(value, str):
        return value
    array = np.array(value)
    if array.dtype == object:
        raise TypeError(f"cannot record a {type(value).__name__}")
    flat = array.astype("float64").ravel()
    if random:
        flat = [flat.mean(), flat.std(), *np.percentile(flat, [2, 25, 75, 98])]
    return [str(array.dtype), list(array.shape), [float(f"{number:.6g}") for number in flat]]


def objective(outputs):
    """Every element counts differently, or the gradient of a softmax would be zero."""
    floats = [o for o in outputs if not o.stop_gradient and re.search("(?i)fp|float", str(o.dtype))]
    terms = [mean(o * o * (0.5 + i) + o) for i, o in enumerate(floats)]
    return sum(terms[1:], terms[0]) if terms else None


def execute(code, make):
    used = [name for name in INPUTS if re.search(rf"\b{name}\b", code)]
    space = {name: make(name) for name in used}
    wanted = [(n, space[n]) for n in used if INPUTS[n].dtype.kind == "f" and n not in TARGETS]
    for _, variable in wanted:
        variable.stop_gradient = False
    space.update(np=np, values=values, weights=weights, initialised=initialised, rates=rates)
    exec(code, space)
    return space, used, wanted


@contextlib.contextmanager
def layers_made():
    """Yields a list, which afterwards holds the new layers that are part of no other."""
    made, plain = [], Layer.__init__

    def noting(self, *args, **kwargs):
        plain(self, *args, **kwargs)
        made.append(self)

    Layer.__init__ = noting
    try:
        yield made
    finally:
        Layer.__init__ = plain
    inner = {id(part) for layer in made for part in layer.sublayers()}
    made[:] = {id(layer): layer for layer in made if id(layer) not in inner}.values()


def created(parameters, saved):
    def trains(parameter):
        return getattr(parameter, "trainable", True) and not parameter.stop_gradient

    def shape(variable):
        try:
            return list(variable.shape)
        except Exception:  # A reader is persistable, and has no shape.
            return None

    return {
        "parameters": sorted(f"{shape(p)}{' frozen' * (not trains(p))}" for p in parameters),
        "names": sorted(f"{p.name} {shape(p)}" for p in parameters),
        "keys": sorted(f"{key} {shape(value)}" for key, value in saved),
    }


def run_dygraph(code):
    with fluid.dygraph.guard(place) if OLD else contextlib.nullcontext():
        with layers_made() as layers:
            space, _, wanted = execute(code, lambda name: tensor(INPUTS[name].copy()))
        parameters = list({id(p): p for layer in layers for p in layer.parameters()}.values())
        made = created(parameters, [kept for one in layers for kept in one.state_dict().items()])
        results = leaves(space["result"])
        loss = objective([leaf for leaf in results if isinstance(leaf, TENSORS)])
        results = [leaf.numpy() if isinstance(leaf, TENSORS) else leaf for leaf in results]
        if loss is None:
            return results, [], made
        loss.backward()
        wanted += [("a parameter", p) for p in parameters if p.trainable]
        return results, [(name, gradient_of(variable)) for name, variable in wanted], made


def gradient_of(variable):
    try:
        found = variable.gradient()
    except ValueError:  # 1.7 raises where later releases return None.
        return None
    return None if isinstance(found, tuple) else found


def run_static(code):
    def feed(name):
        return static.data(name, [None, *INPUTS[name].shape[1:]], str(INPUTS[name].dtype))

    main, startup = static.Program(), static.Program()
    if not hasattr(main, "desc"):  # The new IR counts names in one place for the whole process.
        paddle.base.framework.default_main_program()._name_generator.ids.clear()
    with static.scope_guard(static.Scope()), static.program_guard(main, startup):
        space, used, wanted = execute(code, feed)
        results = leaves(space["result"])
        outputs = [leaf for leaf in results if isinstance(leaf, TENSORS)]
        parameters = main.global_block().all_parameters()
        kept = {v.name: v for v in main.list_vars() if v.persistable}
        made = created(parameters, [(n, v) for n, v in kept.items() if n not in ("feed", "fetch")])
        if not outputs:
            return results, [], made
        wanted += [("a parameter", p) for p in parameters if p.trainable]
        loss = objective(outputs)
        variables = [variable for _, variable in wanted]
        grads = static.gradients(loss, variables) if loss is not None and wanted else []
        grads = [(wanted[i][0], grad) for i, grad in enumerate(grads) if grad is not None]
        executor = static.Executor(place)
        executor.run(startup)
        fetch = outputs + [grad for _, grad in grads]
        arrays = iter(executor.run(main, {name: INPUTS[name] for name in used}, fetch))
        results = [next(arrays) if isinstance(leaf, TENSORS) else leaf for leaf in results]
        return results, [(name, next(arrays)) for name, _ in grads], made


def outcome(mode, example):
    try:
        if not OLD:
            paddle.disable_static() if mode == "dygraph" else paddle.enable_static()
        with fresh_names():
            run = run_dygraph if mode == "dygraph" else run_static
            results, grads, made = run(example["code"])
        random = example["random"]
        # A gradient of zeros and none at all train alike.
        grads = [] if random else [(name, g) for name, g in grads if g is not None and np.any(g)]
        found = {
            "results": [described(result, random) for result in results],
            "gradients": [[*described(grad, False), name] for name, grad in grads],
            **{part: listed for part, listed in made.items() if listed},
        }
        return {"status": "values", "values": found}
    except Exception as error:
        lines = [line.strip() for line in str(error).splitlines() if line.strip(" -")]
        message = " ".join(lines[-4:])[-400:]
        return {"status": "raised", "stage": mode, "type": type(error).__name__, "message": message}


def main(mode, examples):
    with open(examples) as given:
        listed, home = json.load(given), os.getcwd()
    exec(listed[0]["setup"], {})
    print("\n--- outcome: follows", flush=True)
    for example in listed:
        os.chdir(tempfile.mkdtemp(dir=home))
        print("\n--- outcome:", json.dumps(outcome(mode, example)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
