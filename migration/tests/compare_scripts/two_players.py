"""Two optimizers take turns on weights that no layer holds, with numbers to check by hand."""

import sys

import paddle


class Decaying(paddle.optimizer.SGD):
    def step(self):
        super().step()
        for parameter in self._parameter_list:
            parameter.set_value(parameter * 0.5)


def weight(*values):
    initializer = paddle.nn.initializer.Assign(list(values))
    return paddle.create_parameter([2], "float32", default_initializer=initializer)


a, b = weight(3.0, 4.0), weight(6.0, 8.0)
clip = paddle.nn.ClipGradByNorm(float(sys.argv[sys.argv.index("--threshold") + 1]))
players = (
    (a, paddle.optimizer.SGD(0.5, parameters=[a], grad_clip=clip)),
    (b, Decaying(0.5, parameters=[b])),
)
for _ in range(2):
    for parameter, optimizer in players:
        (paddle.sum(parameter * parameter) / 2).backward()
        optimizer.step()
        optimizer.clear_grad()
sys.exit(0)
