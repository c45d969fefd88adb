# release: 2.4.2
import numpy as np
import paddle
import paddle.nn as nn
import paddle.nn.functional as F

paddle.enable_static()
rs = np.random.RandomState(0)
image = paddle.static.data(name='image', shape=[None, 2, 6, 6], dtype='float32')
label = paddle.static.data(name='label', shape=[None, 1], dtype='int64')
net = nn.Sequential(nn.Conv2D(2, 4, 3), nn.ReLU(), nn.AvgPool2D(2), nn.Flatten(), nn.Linear(16, 3))
loss = paddle.mean(F.softmax_with_cross_entropy(net(image), label))
opt = paddle.optimizer.AdamW(0.02, weight_decay=0.1, grad_clip=nn.ClipGradByGlobalNorm(0.3))
opt.minimize(loss)
exe = paddle.static.Executor(paddle.CPUPlace())
exe.run(paddle.static.default_startup_program())
program = paddle.static.default_main_program()
paddle.static.set_program_state(program, {p.name: rs.normal(0, 0.3, p.shape).astype('float32') for p in program.all_parameters()})
compiled = paddle.static.CompiledProgram(program)
for step in range(8):
    feed = {'image': rs.randn(8, 2, 6, 6).astype('float32'), 'label': rs.randint(0, 3, (8, 1))}
    outs = exe.run(compiled, feed=feed, fetch_list=[loss])
    print('step', step, 'loss', outs[0][0])
print('checksum', sum(np.abs(np.array(p.get_value())).sum() for p in program.all_parameters()))
