# Runs on: 2.5, 3.3
import paddle

padded = paddle.ones([2, 5, 3])  # Two sequences, padded to five steps of three values.
lengths = paddle.to_tensor([5, 2])
lstm = paddle.nn.LSTM(input_size=3, hidden_size=4)
outputs, (hidden, cell) = lstm(padded, sequence_length=lengths)
print(list(outputs.shape), list(hidden.shape))
