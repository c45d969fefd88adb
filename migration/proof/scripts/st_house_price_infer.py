# release: 1.8.5
"""First-lesson regression: no clip, a sample generator, an inference model in named files."""
import json
import sys
import tempfile

import numpy as np
import paddle.fluid as fluid

rng = np.random.RandomState(232)
houses = rng.rand(30, 13).astype('float32')
prices = houses.dot(rng.randn(13, 1)).astype('float32') + 3


def read_houses():
    for pair in zip(houses, prices):
        yield pair


x = fluid.data(name='x', shape=[None, 13], dtype='float32')
y = fluid.data(name='y', shape=[None, 1], dtype='float32')
y_predict = fluid.layers.fc(
    input=x, size=1, act=None, param_attr=fluid.initializer.Constant(value=0.1))
avg_loss = fluid.layers.mse_loss(input=y_predict, label=y)
sgd_optimizer = fluid.optimizer.SGDOptimizer(learning_rate=0.03)
sgd_optimizer.minimize(avg_loss)

use_cuda = fluid.is_compiled_with_cuda() and '--gpu' in sys.argv
places = fluid.cuda_places() if use_cuda else fluid.cpu_places(1)
exe = fluid.Executor(places[0])
exe.run(fluid.default_startup_program())
loader = fluid.io.DataLoader.from_generator(feed_list=[x, y], capacity=2)
loader.set_sample_generator(read_houses, batch_size=6, drop_last=True, places=places)
program = fluid.CompiledProgram(fluid.default_main_program()).with_data_parallel(
    loss_name=avg_loss.name, places=places)

train_costs = []
for data in loader:
    train_cost = exe.run(program=program, feed=data, fetch_list=[avg_loss])
    train_costs.append(train_cost[0][0])

with tempfile.TemporaryDirectory() as model_save_dir:
    fluid.io.save_inference_model(
        dirname=model_save_dir, feeded_var_names=['x'], target_vars=[y_predict], executor=exe,
        model_filename='model', params_filename='params')
    infer_exe = fluid.Executor(places[0])
    with fluid.scope_guard(fluid.Scope()):
        inference_program, feed_target_names, fetch_targets = fluid.io.load_inference_model(
            dirname=model_save_dir, executor=infer_exe,
            model_filename='model', params_filename='params')
        results = infer_exe.run(inference_program,
                                feed={feed_target_names[0]: houses[:2]},
                                fetch_list=fetch_targets)
print(json.dumps([float(v) for v in train_costs] + [float(v) for v in results[0]]))
