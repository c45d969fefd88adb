# release: 2.2.2
import numpy as np
import paddle
from paddle import fluid

paddle.enable_static()
rs = np.random.RandomState(2)
img = fluid.layers.data(name='img', shape=[1, 8, 8], dtype='float32')
label = fluid.layers.data(name='label', shape=[1], dtype='int64')
conv = fluid.nets.simple_img_conv_pool(img, num_filters=4, filter_size=3, pool_size=2, pool_stride=2, act='relu')
conv = paddle.static.nn.batch_norm(conv)
predict = fluid.layers.fc(input=conv, size=5, act='softmax')
avg_cost = fluid.layers.mean(fluid.layers.cross_entropy(input=predict, label=label))
fluid.clip.set_gradient_clip(fluid.clip.GradientClipByValue(min=-0.05, max=0.05))
fluid.optimizer.AdagradOptimizer(learning_rate=0.03).minimize(avg_cost)

place = paddle.CPUPlace()
exe = paddle.static.Executor(place)
exe.run(paddle.static.default_startup_program())
params = fluid.default_main_program().global_block().all_parameters()
for p in params:
    if len(p.shape) > 1:
        fluid.global_scope().find_var(p.name).get_tensor().set(rs.normal(0, 0.2, p.shape).astype('float32'), place)
for step in range(8):
    out = exe.run(fluid.default_main_program(), fetch_list=[avg_cost],
                  feed={'img': rs.rand(8, 1, 8, 8).astype('float32'), 'label': rs.randint(0, 5, (8, 1))})
    print('Batch:%d, Cost:%0.5f' % (step, out[0][0]))
print('checksum', sum(np.abs(np.array(fluid.global_scope().find_var(p.name).get_tensor())).sum() for p in params))
