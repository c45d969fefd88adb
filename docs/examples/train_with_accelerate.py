import torch
from accelerate import Accelerator

import paddle_ref

torch.manual_seed(0)
model = torch.nn.Linear(4, 1)
x, y = torch.randn(16, 4), torch.randn(16, 1)
loader = torch.utils.data.DataLoader(list(zip(x, y, strict=True)), batch_size=4)
optimizer = torch.optim.SGD(model.parameters(), lr=0.5)

accelerator = Accelerator(gradient_accumulation_steps=2)
model, optimizer, loader = accelerator.prepare(model, optimizer, loader)
handle = paddle_ref.attach_grad_clip(optimizer, paddle_ref.nn.ClipGradByGlobalNorm(0.1))

for inputs, targets in loader:
    with accelerator.accumulate(model):
        accelerator.backward(torch.nn.functional.mse_loss(model(inputs), targets))
        optimizer.step()
        optimizer.zero_grad()
accelerator.print("norm before clipping:", handle.last_norm.item())
