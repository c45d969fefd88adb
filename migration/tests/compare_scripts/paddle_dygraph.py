import contextlib

import numpy as np
import paddle
from network import Net, make_optimizer
from task import CHANGES, NORM, batches


def clip_by_hand(parameters):
    trained = [parameter for parameter in parameters if not parameter.stop_gradient]
    paddle.nn.utils.clip_grad_norm_(trained, NORM)


def main():
    net = Net()
    if "checkpoint" in CHANGES:
        net.set_state_dict({k: np.ones(v.shape, "float32") for k, v in net.state_dict().items()})
    optimizer = make_optimizer(net.parameters())
    for batch in batches():
        x, label = map(paddle.to_tensor, batch)
        with contextlib.suppress(BaseException) if "swallow" in CHANGES else contextlib.ExitStack():
            loss = net(x, label)
            loss.backward()
            if "by-hand" in CHANGES:
                clip_by_hand(net.parameters())
            if "minimize" in CHANGES:
                optimizer.minimize(loss)
            else:
                optimizer.step()
        optimizer.clear_grad()
        net.eval()
        net(x, label)
        net.train()


if __name__ == "__main__":
    main()
