# release: 1.8.5
"""Actor-critic: per-step losses collected in lists, entropy bonus, greedy actions, RMSProp."""
import json

import numpy as np
import paddle.fluid as fluid
import paddle.fluid.dygraph.nn as nn
import paddle.fluid.layers as P

env = np.random.RandomState(204)


class Agent(fluid.dygraph.Layer):
    def __init__(self):
        super(Agent, self).__init__()
        self.trunk = nn.Linear(4, 7)
        self.pi = nn.Linear(7, 3)
        self.v = nn.Linear(7, 1)
        self.memory = []

    def forward(self, x):
        x = P.relu6(self.trunk(P.reshape(x, [1, 4])))
        return P.softmax(self.pi(x), axis=1), self.v(x)

    def act(self, observation):
        probs, value = self(fluid.dygraph.base.to_variable(observation.astype("float32")))
        action = int(P.argmax(probs, axis=1).numpy()[0])
        chosen = fluid.dygraph.base.to_variable(np.eye(3, dtype="float32")[[action]])
        chosen.stop_gradient = True
        log_p = P.reduce_sum(P.log(probs) * chosen)
        self.memory.append((log_p, value, -P.reduce_sum(probs * P.log(probs))))
        return action


def update(agent, optimizer, rewards):
    actor, critic = [], []
    for t, (log_p, value, entropy) in enumerate(agent.memory):
        ret = sum(r * 0.9**k for k, r in enumerate(rewards[t:]))
        advantage = ret - float(value.numpy()[0][0])
        actor.append(-1 * log_p * advantage - 0.05 * entropy)
        critic.append(P.reduce_sum(P.square(value - ret)))
    loss = P.reduce_sum(P.concat(actor)) + P.reduce_mean(P.concat(critic))
    loss.backward()
    optimizer.minimize(loss)
    agent.clear_gradients()
    del agent.memory[:]
    return loss


returns = []
with fluid.dygraph.guard(fluid.CPUPlace()):
    agent = Agent()
    for layer in agent.sublayers():
        layer.weight.set_value(env.uniform(-0.7, 0.7, layer.weight.shape).astype("float32"))
    optimizer = fluid.optimizer.RMSPropOptimizer(
        learning_rate=0.02, centered=True, parameter_list=agent.parameters(),
        grad_clip=fluid.clip.GradientClipByGlobalNorm(1.0))
    for episode in range(5):
        observations = env.randn(3 + episode, 4)
        rewards = [1.0 if agent.act(o) == o[:3].argmax() else -0.5 for o in observations]
        returns.append(float(update(agent, optimizer, rewards).numpy()[0]))
print(json.dumps(returns))
