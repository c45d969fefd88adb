import torch
from transformers import Trainer, TrainerCallback, TrainingArguments

import paddle_ref


class Clipping(TrainerCallback):
    def on_train_begin(self, args, state, control, optimizer, **kwargs):
        clip = paddle_ref.nn.ClipGradByGlobalNorm(0.1)
        self.handle = paddle_ref.attach_grad_clip(optimizer, clip, across_groups=True)

    def on_train_end(self, args, state, control, **kwargs):
        self.handle.remove()


class Regression(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(4, 1)

    def forward(self, inputs, labels):
        return {"loss": torch.nn.functional.mse_loss(self.linear(inputs), labels)}


torch.manual_seed(0)
model = Regression()
x, y = torch.randn(16, 4), torch.randn(16, 1)
rows = [{"inputs": inputs, "labels": labels} for inputs, labels in zip(x, y, strict=True)]
arguments = TrainingArguments(
    max_grad_norm=0,  # Turns the Trainer's own clip off.
    optim="sgd",
    learning_rate=0.5,
    lr_scheduler_type="constant",
    per_device_train_batch_size=8,
    gradient_accumulation_steps=2,
    num_train_epochs=2,
    report_to="none",
)
clipping = Clipping()
Trainer(model, arguments, train_dataset=rows, callbacks=[clipping]).train()
print("norm before clipping:", clipping.handle.last_norm.item())
