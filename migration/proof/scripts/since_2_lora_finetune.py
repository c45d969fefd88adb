# release: 2.6.2
import numpy as np
import paddle
import paddle.nn as nn
import paddle.nn.functional as F


def init_weights(net, seed=90):
    rs = np.random.RandomState(seed)
    for name, param in net.named_parameters():
        if param.ndim > 1:
            param.set_value(paddle.to_tensor(0.2 * rs.randn(*param.shape), dtype=param.dtype))


class LoRALinear(nn.Linear):
    def __init__(self, in_features, out_features, r=2, alpha=4):
        super().__init__(in_features, out_features)
        self.lora_A = self.create_parameter([in_features, r])
        self.lora_B = self.create_parameter([r, out_features])
        self.scaling = alpha / r
        self.weight.stop_gradient = True

    def forward(self, x):
        return F.linear(x, self.weight, self.bias) + (x @ self.lora_A @ self.lora_B) * self.scaling

model = nn.Sequential(LoRALinear(8, 12), nn.GELU(), LoRALinear(12, 3))
init_weights(model)
print('trainable', sum(int(p.numel()) for p in model.parameters() if not p.stop_gradient))
groups = [{'params': [p for n, p in model.named_parameters() if 'lora_A' in n or 'bias' in n]},
          {'params': [p for n, p in model.named_parameters() if 'lora_B' in n], 'learning_rate': 4.0}]
opt = paddle.optimizer.AdamW(5e-3, parameters=groups, grad_clip=nn.ClipGradByGlobalNorm(0.1))
scaler = paddle.amp.GradScaler(enable=False)
rs = np.random.RandomState(0)
for step in range(8):
    x = paddle.to_tensor(rs.randn(10, 8).astype('float32'))
    with paddle.amp.auto_cast(enable=False):
        loss = F.cross_entropy(model(x), x[:, :3].argmax(1), label_smoothing=0.1)
    scaler.scale(loss).backward()
    scaler.step(opt)
    scaler.update()
    opt.clear_grad()
    print(step, loss.item())
print('checksum %.6f' % sum(np.square(v.numpy()).sum() for v in model.state_dict().values()))
