# release: 1.7.2
"""Wide and deep model over slots sharing one sparse table."""
import json
import numpy as np
import paddle.fluid as fluid

rng = np.random.RandomState(208)


class WideDeep(object):
    slots = 3

    def input_data(self):
        dense = fluid.layers.data(name="dense", shape=[4], dtype="float32")
        sparse = [fluid.layers.data(name="C" + str(i), shape=[1], dtype="int64") for i in range(self.slots)]
        return [dense] + sparse + [fluid.layers.data(name="label", shape=[1], dtype="int64")]

    def fc(self, data, units, active, tag):
        w = rng.randn(data.shape[1], units).astype("float32") / np.sqrt(data.shape[1])
        return fluid.layers.fc(input=data, size=units, act=active, name=tag,
                               param_attr=fluid.param_attr.ParamAttr(initializer=fluid.initializer.NumpyArrayInitializer(w)))

    def net(self, inputs):
        table = fluid.initializer.NumpyArrayInitializer(rng.randn(20, 4).astype("float32"))

        def embedding_layer(ids):
            return fluid.layers.embedding(input=ids, is_sparse=True, size=[20, 4],
                                          param_attr=fluid.ParamAttr(name="SparseFeatFactors", initializer=table))

        deep = fluid.layers.concat(list(map(embedding_layer, inputs[1:-1])) + inputs[0:1], axis=1)
        deep = self.fc(self.fc(deep, 8, "relu", "d1"), 2, None, "d2")
        predict = fluid.layers.softmax(fluid.layers.sums([deep, self.fc(inputs[0], 2, None, "wide")]))
        self.predict = predict
        self.acc = fluid.layers.accuracy(input=predict, label=inputs[-1])
        self.cost = fluid.layers.reduce_mean(fluid.layers.cross_entropy(input=predict, label=inputs[-1]))


def train():
    model = WideDeep()
    inputs = model.input_data()
    model.net(inputs)
    fluid.optimizer.Adagrad(learning_rate=0.05).minimize(model.cost)
    exe = fluid.Executor(fluid.CPUPlace())
    exe.run(fluid.default_startup_program())
    feeder = fluid.DataFeeder([v.name for v in inputs], fluid.CPUPlace())
    accuracy, auc, out = fluid.metrics.Accuracy(), fluid.metrics.Auc("ROC"), []
    for _ in range(5):
        rows = [[rng.rand(4)] + [[rng.randint(20)] for _ in range(3)] + [[rng.randint(2)]] for _ in range(12)]
        cost, acc, prob = exe.run(feed=feeder.feed(rows), fetch_list=[model.cost, model.acc, model.predict])
        accuracy.update(value=acc, weight=len(rows))
        auc.update(preds=prob, labels=np.array([r[-1] for r in rows]))
        out.append(cost.item())
    return out + [float(accuracy.eval()), float(auc.eval())]


if __name__ == "__main__":
    print(json.dumps(train()))
