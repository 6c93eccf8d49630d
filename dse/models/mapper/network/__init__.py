"""ONNX input: a graph of operators becomes tensors, and the tensors become loop nests."""
