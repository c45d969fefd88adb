# release: 1.8.5
"""DeepFM click prediction with log loss and AUC."""
import json
import numpy as np
import paddle.fluid as fluid

rng = np.random.RandomState(207)
num_field, num_feat, emb_size = 4, 30, 5


def normal(shape, **kw):
    return fluid.ParamAttr(initializer=fluid.initializer.NumpyArrayInitializer(
        rng.normal(0, 0.3, shape).astype('float32')), **kw)


def deepfm(raw_idx, raw_value, layer_sizes):
    idx = fluid.layers.reshape(raw_idx, [-1, 1])
    value = fluid.layers.reshape(raw_value, [-1, num_field, 1])
    first = fluid.layers.embedding(input=idx, size=[num_feat, 1], padding_idx=0,
                                   param_attr=normal([num_feat, 1], regularizer=fluid.regularizer.L1DecayRegularizer(1e-3)))
    y_first = fluid.layers.reduce_sum(fluid.layers.reshape(first, [-1, num_field, 1]) * value, 1)
    emb = fluid.layers.embedding(input=idx, size=[num_feat, emb_size], padding_idx=0, param_attr=normal([num_feat, emb_size]))
    emb = fluid.layers.reshape(emb, [-1, num_field, emb_size]) * value
    square_of_sum = fluid.layers.square(fluid.layers.reduce_sum(emb, 1))
    sum_of_square = fluid.layers.reduce_sum(fluid.layers.square(emb), 1)
    y_second = 0.5 * fluid.layers.reduce_sum(square_of_sum - sum_of_square, 1, keep_dim=True)
    y_dnn = fluid.layers.reshape(emb, [-1, num_field * emb_size])
    for s in layer_sizes:
        y_dnn = fluid.layers.fc(input=y_dnn, size=s, act='relu' if s > 1 else None, param_attr=normal([y_dnn.shape[1], s]))
    return fluid.layers.sigmoid(y_first + y_second + y_dnn)


feat_idx = fluid.data(name='feat_idx', shape=[None, num_field], dtype='int64')
feat_value = fluid.data(name='feat_value', shape=[None, num_field], dtype='float32')
label = fluid.data(name='label', shape=[None, 1], dtype='float32')
predict = deepfm(feat_idx, feat_value, [8, 6, 1])
loss = fluid.layers.reduce_sum(fluid.layers.log_loss(input=predict, label=label))
auc, batch_auc, _ = fluid.layers.auc(input=fluid.layers.concat([1 - predict, predict], 1),
                                     label=fluid.layers.cast(label, 'int64'), slide_steps=0)
optimizer = fluid.optimizer.SGD(learning_rate=0.1, regularization=fluid.regularizer.L2DecayRegularizer(1e-2),
                                grad_clip=fluid.clip.GradientClipByGlobalNorm(2.0))
optimizer.minimize(loss)

exe = fluid.Executor(fluid.CPUPlace())
exe.run(fluid.default_startup_program())
results = []
for i in range(5):
    ids = rng.randint(0, num_feat, (16, num_field)).astype('int64')
    loss_val, auc_val = exe.run(feed={'feat_idx': ids, 'feat_value': rng.rand(16, num_field).astype('float32'),
                                      'label': (ids[:, :1] % 2).astype('float32')}, fetch_list=[loss, auc])
    results.append(float(loss_val[0]) / 16)
print(json.dumps(results + [float(auc_val[0])]))
