"""What the names in a case's input and result mean. A page explains those that it uses."""

from paddle_conform.model import Text

FIELDS = {
    "grads": Text(
        "The gradients, one for each parameter. In a result, the clipped ones.",
        "梯度，每个参数一个。在结果中指裁剪后的梯度。",
    ),
    "weights": Text(
        "The parameters, called `p0` and `p1`. In a result, their values after one step.",
        "各个参数，依次记为 `p0`、`p1`。在结果中指更新一步之后的值。",
    ),
    "attrs": Text("The `ParamAttr` arguments of each parameter.", "各参数的 `ParamAttr` 设置。"),
    "groups": Text("The optimizer's parameter groups.", "优化器的参数组。"),
    "minimize": Text("The keyword arguments of `minimize`.", "传给 `minimize` 的关键字参数。"),
    "minimize_args": Text(
        "The arguments of `minimize` after the loss.", "`minimize` 中位于 loss 之后的参数。"
    ),
    "set_clips": Text(
        "The calls of `set_gradient_clip`, and when each is made.",
        "各次 `set_gradient_clip` 调用及其时机。",
    ),
    "before_step": Text("A call made just before the step.", "在参数更新之前执行的调用。"),
    "returned": Text("What that call returned.", "该调用的返回值。"),
    "kept": Text("The positions of the pairs that came back.", "返回结果中保留了哪些位置的参数。"),
    "same_object": Text(
        "Whether each gradient that came back is the tensor that went in.",
        "返回的各个梯度是否就是传入的那个 Tensor。",
    ),
    "input_after": Text(
        "The input gradients, read again after clipping.", "裁剪之后再次读取传入的梯度得到的值。"
    ),
    "grads_after": Text("Each parameter's `.grad` after the step.", "更新之后各参数的 `.grad`。"),
    "grads_accumulated": Text(
        "Each parameter's `.grad` after a second backward pass, with no clearing between.",
        "不清零、再做一次反向传播之后各参数的 `.grad`。",
    ),
    "warned": Text(
        "Whether Paddle warned that a clip has no effect.", "Paddle 是否警告了裁剪不会生效。"
    ),
    "batches": Text("The layer's inputs, one after another.", "依次送入该层的各个 batch。"),
    "ranks": Text("The inputs of each process.", "各个进程的输入。"),
    "state": Text(
        "The layer's parameters and running statistics at the start.", "该层初始的参数和统计量。"
    ),
    "freeze": Text("The parameters that get `stop_gradient`.", "设置了 `stop_gradient` 的参数。"),
    "second_layer": Text(
        "`eval()` is called on another layer, and not on this one.",
        "对另一个层调用 `eval()`，而不是对该层调用。",
    ),
    "y": Text("The layer's output.", "该层的输出。"),
    "dy": Text("The gradient of the output.", "输出的梯度。"),
    "dx": Text("The gradient of the input.", "输入的梯度。"),
    "d_weight": Text("The gradient of the weight.", "权重的梯度。"),
    "d_bias": Text("The gradient of the bias.", "偏置的梯度。"),
    "mean": Text("The running mean.", "全局均值。"),
    "variance": Text("The running variance.", "全局方差。"),
    "model": Text(
        "How the model holds the layers. A number is a position in their list.",
        "模型的结构，其中的数字是层在列表中的位置。",
    ),
    "times": Text("How many times the model is converted.", "模型被转换的次数。"),
    "classes": Text("The class of each layer after conversion.", "转换之后各层的类。"),
    "in_place": Text(
        "Whether conversion returned the object that it was given.", "转换是否返回传入的那个对象。"
    ),
    "shared": Text(
        "The tensors that each new layer shares with the old one.", "新层与原来的层共用的 Tensor。"
    ),
    "distinct_layers": Text(
        "How many different layer objects the model now holds.", "转换之后模型中不同层对象的个数。"
    ),
    "keys_gained": Text("The keys added to `state_dict()`.", "`state_dict()` 新增的键。"),
}
