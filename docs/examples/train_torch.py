import argparse

import torch
from images import samples
from torch import nn
from torch.utils.data import DataLoader

import paddle_ref

parser = argparse.ArgumentParser()
parser.add_argument("--optimizer", choices=["momentum", "adamw"], default="momentum")
options = parser.parse_args()
torch.manual_seed(1)


# The model
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 16, 3, padding=1, bias=False)
        self.norm = paddle_ref.nn.BatchNorm2D(16, momentum=0.9, epsilon=1e-5)
        self.hidden = nn.Linear(16, 16)
        self.drop = nn.Dropout(0.2)
        self.head = nn.Linear(16, 3)

    def forward(self, images):
        features = nn.functional.relu(self.norm(self.conv(images)))
        features = features.mean(dim=[2, 3])
        features = nn.functional.gelu(self.hidden(features))
        return self.head(self.drop(features))


model = Net()
nn.init.kaiming_normal_(model.conv.weight)
for layer in (model.hidden, model.head):
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.bias)

# The optimizer
if options.optimizer == "momentum":
    optimizer = torch.optim.SGD(
        model.parameters(), lr=0.05, momentum=0.9, nesterov=True, weight_decay=1e-4
    )
else:
    groups = [
        {"params": [p for p in model.parameters() if p.ndim > 1], "weight_decay": 0.05},
        {"params": [p for p in model.parameters() if p.ndim <= 1], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(groups, lr=0.002)
clip = paddle_ref.nn.ClipGradByGlobalNorm(0.5)
paddle_ref.attach_grad_clip(optimizer, clip, across_groups=True)
schedule = torch.optim.lr_scheduler.MultiStepLR(optimizer, milestones=[100, 150], gamma=0.1)

# The loop
training = DataLoader(samples(640, seed=0), batch_size=16, shuffle=True)
held_out = DataLoader(samples(64, seed=1), batch_size=64)
for epoch in range(5):
    model.train()
    for images, labels in training:
        loss = nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    model.eval()
    with torch.no_grad():
        for images, labels in held_out:
            right = model(images).argmax(dim=1) == labels
            print(f"epoch {epoch}: accuracy {right.numpy().mean():.2f}")
    paddle_ref.save_pdparams(model, "net.pdparams")
