# release: 1.8.5
"""Distillation: a teacher under a no_grad block, soft labels, accumulation over two batches."""
import json

import numpy as np
from paddle.fluid import CPUPlace, ParamAttr, clip, dygraph, initializer, layers, optimizer

random = np.random.RandomState(205)
T = 2.0


def mlp(sizes, act, trainable=True):
    stack = []
    for i in range(1, len(sizes)):
        w = random.randn(sizes[i - 1], sizes[i]).astype('float32') * 0.7
        stack.append(dygraph.Linear(
            sizes[i - 1], sizes[i],
            param_attr=ParamAttr(
                initializer=initializer.NumpyArrayInitializer(w), trainable=trainable),
            bias_attr=ParamAttr(initializer=initializer.Constant(0.02), trainable=trainable),
            act=act if i < len(sizes) - 1 else None))
    return dygraph.Sequential(*stack)


def criterion(student_logits, teacher_logits, y):
    soft = layers.softmax(teacher_logits / T)
    soft.stop_gradient = True
    kd = layers.softmax_with_cross_entropy(student_logits / T, soft, soft_label=True)
    hard = layers.softmax_with_cross_entropy(student_logits, layers.unsqueeze(y, [-1]))
    return layers.mean(0.7 * T * T * kd + 0.3 * hard)


curve = []
with dygraph.guard(CPUPlace()):
    teacher = mlp([5, 12, 4], 'tanh', trainable=False)
    student = mlp([5, 6, 4], 'swish')
    teacher.eval()
    student.train()
    options = dict(learning_rate=0.3, momentum=0.8, parameter_list=student.parameters())
    options['grad_clip'] = clip.GradientClipByGlobalNorm(0.1)
    opt = optimizer.Momentum(**options)
    for micro in range(1, 9):
        x = dygraph.to_variable(random.randn(6, 5).astype('float32'))
        with dygraph.no_grad():
            teacher_logits = teacher(x)
            y = layers.argmax(teacher_logits, -1)
        loss = criterion(student(x), teacher_logits, y) / 2
        loss.backward()
        if micro % 2 == 0:
            opt.minimize(loss)
            student.clear_gradients()
        [value] = loss.numpy()
        curve.append(float(value))
print(json.dumps(curve))
