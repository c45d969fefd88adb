import lightning
import torch

import paddle_ref


class Regression(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(4, 1)

    def training_step(self, batch):
        inputs, targets = batch
        return torch.nn.functional.mse_loss(self.linear(inputs), targets)

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=0.5)
        clip = paddle_ref.nn.ClipGradByGlobalNorm(0.1)
        self.handle = paddle_ref.attach_grad_clip(optimizer, clip)
        return optimizer


torch.manual_seed(0)
model = Regression()
x, y = torch.randn(16, 4), torch.randn(16, 1)
loader = torch.utils.data.DataLoader(list(zip(x, y, strict=True)), batch_size=4)
trainer = lightning.Trainer(max_epochs=1, accumulate_grad_batches=2)
trainer.fit(model, loader)
print("norm before clipping:", model.handle.last_norm.item())
