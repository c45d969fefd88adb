# release: 2.6.2
import numpy as np
import paddle
from paddle import static

paddle.enable_static()
rs = np.random.RandomState(0)
main, startup = static.Program(), static.Program()
with static.program_guard(main, startup):
    x = static.data('x', [-1, 5], 'float32')
    y = static.data('y', [-1, 1], 'float32')
    init = paddle.nn.initializer.Assign(rs.randn(5, 8).astype('float32'))
    h = static.nn.fc(x, 8, weight_attr=paddle.ParamAttr(name='w0', initializer=init), activation='relu')
    pred = static.nn.fc(h, 1, weight_attr=paddle.ParamAttr(name='w1', initializer=paddle.nn.initializer.Constant(0.1)))
    loss = paddle.mean(paddle.nn.functional.square_error_cost(pred, y))
    opt = paddle.optimizer.RMSProp(0.01, momentum=0.5, weight_decay=0.01, grad_clip=paddle.nn.ClipGradByNorm(0.5))
    _, params_grads = opt.minimize(loss)
exe = static.Executor(paddle.CPUPlace())
exe.run(startup)
for step in range(8):
    xs = rs.randn(12, 5).astype('float32')
    value, = exe.run(main, feed={'x': xs, 'y': xs[:, :1] * 3}, fetch_list=[loss])
    print(step, float(value))
print('checksum', sum(float(np.abs(np.array(static.global_scope().find_var(n).get_tensor())).sum()) for n in ('w0', 'w1')))
