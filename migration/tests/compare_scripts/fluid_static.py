import os

from paddle import fluid
from task import CHANGES, HIGH, LOW, NORM, RATE, batches

os.environ["CPU_NUM"] = "2" if "two-devices" in CHANGES else "1"
layers = fluid.layers
if "by-value" in CHANGES:
    clip = fluid.clip.GradientClipByValue(HIGH, LOW)
else:
    clip = fluid.clip.GradientClipByGlobalNorm(NORM)


def attributes():
    if "param-attr" not in CHANGES:
        return {}
    return {name: fluid.ParamAttr(gradient_clip=clip) for name in ("param_attr", "bias_attr")}


if "too-early" in CHANGES:
    fluid.clip.set_gradient_clip(clip)
x = layers.data("x", [5])
label = layers.data("label", [1], dtype="int64")
if "loader" in CHANGES:
    loader = fluid.io.DataLoader.from_generator([x, label], capacity=2, iterable=False)
hidden = layers.batch_norm(layers.fc(x, 4, act="softsign", **attributes()), **attributes())
if "dropout" in CHANGES:
    hidden = layers.dropout(hidden, 0.5)
hidden = layers.fc(hidden, 4, **attributes()) + layers.fc(hidden, 4, act="softsign", **attributes())
loss = layers.mean(layers.softmax_with_cross_entropy(layers.fc(hidden, 3, **attributes()), label))
evaluation = fluid.default_main_program().clone(for_test=True)
if "on-optimizer" in CHANGES:
    fluid.optimizer.SGD(RATE, grad_clip=clip).minimize(loss)
else:
    if "param-attr" not in CHANGES and "too-early" not in CHANGES:
        fluid.clip.set_gradient_clip(clip)
    fluid.optimizer.SGD(RATE).minimize(loss)

executor = fluid.Executor(fluid.CPUPlace())
# A loader's queue lives in the global scope.
scope = fluid.global_scope() if "loader" in CHANGES else fluid.Scope()
executor.run(fluid.default_startup_program(), scope=scope)
program = fluid.default_main_program()
if "compiled" in CHANGES:
    program = fluid.CompiledProgram(program).with_data_parallel(loss.name)
if "parallel" in CHANGES:
    parallel = fluid.ParallelExecutor(False, loss.name, scope=scope)
if "loader" in CHANGES:
    loader.set_batch_generator(batches)
    loader.start()
    while True:
        executor.run(program, scope=scope)
for batch in batches():
    feed = dict(zip(("x", "label"), batch))
    if "parallel" in CHANGES:
        (value,) = parallel.run([loss.name], feed)
    else:
        (value,) = executor.run(program, feed, [loss], scope=scope)
    assert value.size == int(os.environ["CPU_NUM"])
    executor.run(evaluation, feed, [loss], scope=scope)
