# release: 1.8.5
"""Model class built twice, DataLoader, with_data_parallel on one place, warmup then steps."""
import json
import os

import numpy as np
import paddle.fluid as fluid
from paddle.fluid.param_attr import ParamAttr

os.environ['CPU_NUM'] = '1'
rng = np.random.RandomState(112)
batches = [(rng.randn(6, 2, 6, 6).astype('float32'), rng.randint(0, 4, (6, 1)).astype('int64'))
           for _ in range(3)]


class TinyNet():
    def conv_bn(self, input, filters, size, name, groups=1, act='relu', is_test=False):
        conv = fluid.layers.conv2d(
            input=input,
            num_filters=filters,
            filter_size=size,
            padding=size // 2,
            groups=groups,
            param_attr=ParamAttr(name=name + '_weights'),
            bias_attr=False)
        return fluid.layers.batch_norm(
            input=conv,
            act=act,
            is_test=is_test,
            param_attr=ParamAttr(name=name + '_scale'),
            bias_attr=ParamAttr(name + '_offset'),
            moving_mean_name=name + '_mean',
            moving_variance_name=name + '_variance')

    def net(self, input, is_test):
        x = self.conv_bn(input, 4, 3, 'stem', is_test=is_test)
        x = self.conv_bn(x, 4, 3, 'depthwise', groups=4, act=None, is_test=is_test)
        x = fluid.layers.pool2d(input=x, pool_type='avg', global_pooling=True)
        return fluid.layers.fc(x, 4, param_attr=ParamAttr(name='fc_weights'))


def make_optimizer():
    rate = fluid.layers.piecewise_decay(boundaries=[4], values=[0.4, 0.1])
    rate = fluid.layers.linear_lr_warmup(rate, warmup_steps=2, start_lr=0.1, end_lr=0.4)
    return fluid.optimizer.Momentum(
        learning_rate=rate,
        momentum=0.9,
        regularization=fluid.regularizer.L2Decay(1e-2),
        grad_clip=fluid.clip.GradientClipByNorm(clip_norm=0.1))


def build(main_prog, startup_prog, is_train):
    with fluid.program_guard(main_prog, startup_prog):
        with fluid.unique_name.guard():
            image = fluid.data(name='image', shape=[None, 2, 6, 6], dtype='float32')
            label = fluid.data(name='label', shape=[None, 1], dtype='int64')
            loader = fluid.io.DataLoader.from_generator(
                feed_list=[image, label], capacity=4, iterable=True)
            logits = TinyNet().net(image, is_test=not is_train)
            loss = fluid.layers.mean(fluid.layers.softmax_with_cross_entropy(logits, label))
            if is_train:
                make_optimizer().minimize(loss)
    return loader, loss


def main():
    startup, train_prog, test_prog = fluid.Program(), fluid.Program(), fluid.Program()
    train_loader, train_loss = build(train_prog, startup, True)
    test_loader, test_loss = build(test_prog, startup, False)
    test_prog = test_prog.clone(for_test=True)

    place = fluid.CPUPlace()
    exe = fluid.Executor(place)
    exe.run(startup)
    for name in ['stem_weights', 'depthwise_weights', 'fc_weights']:
        tensor = fluid.global_scope().find_var(name).get_tensor()
        tensor.set(rng.normal(0, 0.5, np.array(tensor).shape).astype('float32'), place)

    exec_strategy = fluid.ExecutionStrategy()
    exec_strategy.num_threads = 1
    compiled = fluid.CompiledProgram(train_prog).with_data_parallel(
        loss_name=train_loss.name,
        build_strategy=fluid.BuildStrategy(),
        exec_strategy=exec_strategy)
    train_loader.set_batch_generator(lambda: iter(batches), places=fluid.cpu_places(1))
    test_loader.set_batch_generator(lambda: iter(batches[:1]), places=place)

    metrics = []
    for epoch in range(2):
        for data in train_loader():
            value, = exe.run(compiled, feed=data, fetch_list=[train_loss.name])
            metrics.append(float(np.mean(np.array(value))))
        for data in test_loader():
            value, = exe.run(test_prog, feed=data, fetch_list=[test_loss.name])
            metrics.append(float(np.mean(value)))
    print(json.dumps(metrics))


if __name__ == '__main__':
    main()
