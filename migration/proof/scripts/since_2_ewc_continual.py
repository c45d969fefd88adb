# release: 2.4.2
import numpy as np
import paddle
import paddle.nn as nn
import paddle.nn.functional as F


rng = np.random.RandomState(6)


def randn(*shape):
    return rng.randn(*shape).astype("float32")


def init_weights(model):
    state = model.state_dict()
    for key, value in state.items():
        if len(value.shape) > 1:
            state[key] = rng.uniform(-0.5, 0.5, value.shape).astype(value.numpy().dtype)
    model.set_state_dict(state)


def checksum(model):
    return float(sum(np.abs(v.numpy()).sum() for v in model.state_dict().values()))


net = nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 3))
init_weights(net)
opt = paddle.optimizer.SGD(0.2, parameters=net.parameters(), grad_clip=nn.ClipGradByGlobalNorm(0.5))
fisher, anchor = {}, {}
for task in range(2):
    x, y = paddle.to_tensor(randn(8, 4)), paddle.to_tensor(rng.randint(0, 3, 8))
    for step in range(4):
        loss = F.cross_entropy(net(x), y)
        for n, p in net.named_parameters():
            if n in fisher:
                loss += 5 * (fisher[n] * (p - anchor[n]) ** 2).sum()
        loss.backward()
        opt.step()
        opt.clear_grad()
        print(task, step, loss.numpy().tolist()[0])
    for i in range(len(x)):
        F.cross_entropy(net(x[i].unsqueeze(0)), y[i]).backward()
        for n, p in net.named_parameters():
            fisher[n] = fisher.get(n, 0) + p.grad.detach() ** 2 / len(x)
            anchor[n] = p.clone().detach()
        net.clear_gradients()
print("checksum", checksum(net))
