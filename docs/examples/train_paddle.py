import argparse

import paddle
from images import samples
from paddle import nn
from paddle.io import DataLoader

parser = argparse.ArgumentParser()
parser.add_argument("--optimizer", choices=["momentum", "adamw"], default="momentum")
options = parser.parse_args()
paddle.seed(1)


# The model
class Net(nn.Layer):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2D(3, 16, 3, padding=1, bias_attr=False)
        self.norm = nn.BatchNorm2D(16, momentum=0.9, epsilon=1e-5)
        self.hidden = nn.Linear(16, 16)
        self.drop = nn.Dropout(0.2)
        self.head = nn.Linear(16, 3)

    def forward(self, images):
        features = nn.functional.relu(self.norm(self.conv(images)))
        features = features.mean(axis=[2, 3])
        features = nn.functional.gelu(self.hidden(features))
        return self.head(self.drop(features))


model = Net()

# The optimizer
rate = 0.05 if options.optimizer == "momentum" else 0.002
schedule = paddle.optimizer.lr.MultiStepDecay(rate, milestones=[100, 150], gamma=0.1)
clip = nn.ClipGradByGlobalNorm(0.5)
if options.optimizer == "momentum":
    optimizer = paddle.optimizer.Momentum(
        schedule,
        momentum=0.9,
        use_nesterov=True,
        parameters=model.parameters(),
        weight_decay=paddle.regularizer.L2Decay(1e-4),
        grad_clip=clip,
    )
else:
    decayed = {p.name for p in model.parameters() if p.ndim > 1}
    optimizer = paddle.optimizer.AdamW(
        schedule,
        parameters=model.parameters(),
        weight_decay=0.05,
        apply_decay_param_fun=lambda name: name in decayed,
        grad_clip=clip,
    )

# The loop
training = DataLoader(samples(640, seed=0), batch_size=16, shuffle=True)
held_out = DataLoader(samples(64, seed=1), batch_size=64)
for epoch in range(5):
    model.train()
    for images, labels in training:
        loss = nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        schedule.step()
    model.eval()
    with paddle.no_grad():
        for images, labels in held_out:
            right = model(images).argmax(axis=1) == labels
            print(f"epoch {epoch}: accuracy {right.numpy().mean():.2f}")
    paddle.save(model.state_dict(), "net.pdparams")
