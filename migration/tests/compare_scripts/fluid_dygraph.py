import paddle
from paddle import fluid
from task import CHANGES, HIGH, LOW, NORM, RATE, batches

RELEASE = paddle.__version__[:3]


def linear(inputs, outputs):
    # FC creates its weights when it is first called.
    return fluid.FC("fc", outputs) if RELEASE == "1.6" else fluid.Linear(inputs, outputs)


class Net(fluid.Layer):
    def __init__(self):
        super().__init__("net")
        self.first = linear(5, 4)
        self.norm = fluid.BatchNorm("norm", 4) if RELEASE == "1.6" else fluid.BatchNorm(4)
        self.left = linear(4, 4)
        self.right = linear(4, 4)
        self.out = linear(4, 3)

    def forward(self, x):
        hidden = self.norm(fluid.layers.softsign(self.first(x)))
        if "dropout" in CHANGES:
            hidden = fluid.layers.dropout(hidden, 0.5)
        return self.out(self.left(hidden) + fluid.layers.softsign(self.right(hidden)))


with fluid.dygraph.guard(fluid.CPUPlace()):
    net = Net()
    to_optimizer = {} if RELEASE == "1.6" else {"parameter_list": net.parameters()}
    to_minimize = {}
    if RELEASE == "1.8":
        to_optimizer["grad_clip"] = fluid.clip.GradientClipByGlobalNorm(NORM)
    elif "by-value" in CHANGES:
        to_minimize["grad_clip"] = fluid.dygraph_grad_clip.GradClipByValue(LOW, HIGH)
    else:
        to_minimize["grad_clip"] = fluid.dygraph_grad_clip.GradClipByGlobalNorm(NORM)
    kind = fluid.optimizer.Adam if "adam" in CHANGES else fluid.optimizer.SGD
    optimizer = kind(RATE, **to_optimizer)
    for x, label in batches():
        logits = net(fluid.dygraph.to_variable(x))
        losses = fluid.layers.softmax_with_cross_entropy(logits, fluid.dygraph.to_variable(label))
        loss = fluid.layers.mean(losses)
        loss.backward()
        optimizer.minimize(loss, **to_minimize)
        net.clear_gradients()
