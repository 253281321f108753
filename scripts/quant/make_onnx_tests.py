"""Writes quantized ONNX cases with ONNX Runtime's results, for `kwc test`.

    make_onnx_tests.py FOLDER [SEED]

test/import/quant/onnx is seed 0. Signed weights keep to 7 bits, because on x86 without VNNI
ONNX Runtime's sums of two products saturate at 16 bits.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Array = NDArray[Any]
Operand = str | Array | None
MICROSOFT = "com.microsoft."
U8, I8 = np.uint8, np.int8


class Case:
    """A model whose outputs are all the results that no node reads."""

    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.tolerance = 0.0  # absolute; 0 for the default
        self.inputs: dict[str, Array] = {}
        self.constants: list[TensorProto] = []
        self.nodes: list[onnx.NodeProto] = []

    def values(self, dtype: Any, *shape: int) -> Array:
        if np.issubdtype(dtype, np.floating):
            return np.asarray(self.random.standard_normal(shape), dtype)
        limits = np.iinfo(dtype)
        return np.asarray(self.random.integers(limits.min, limits.max + 1, shape), dtype)

    def weights(self, *shape: int) -> Array:
        return self.values(I8, *shape) // 2

    def scale(self, about: float, *shape: int) -> Array:
        return np.asarray(about * self.random.uniform(0.7, 1.4, shape), np.float32)

    def input(self, value: Array) -> str:
        self.inputs[f"x{len(self.inputs)}"] = value
        return list(self.inputs)[-1]

    def parameters(self, dtype: Any, about: float) -> list[Operand]:
        middle = 128 if dtype == U8 else 0
        return [self.scale(about), np.asarray(middle + self.random.integers(-20, 20), dtype)]

    def quantized(self, dtype: Any, *shape: int) -> list[Operand]:
        return [self.input(self.values(dtype, *shape)), *self.parameters(dtype, 0.03)]

    def nibbles(self, is_signed: bool, *shape: int) -> str:
        packed = self.values(U8, (int(np.prod(shape)) + 1) // 2).tobytes()
        kind = TensorProto.INT4 if is_signed else TensorProto.UINT4
        name = f"c{len(self.constants)}"
        self.constants.append(TensorProto(name=name, data_type=kind, dims=shape, raw_data=packed))
        return name

    def name(self, operand: Operand) -> str:
        if operand is None or isinstance(operand, str):
            return operand or ""
        self.constants.append(numpy_helper.from_array(operand, f"c{len(self.constants)}"))
        return str(self.constants[-1].name)

    def add(self, kind: str, *operands: Operand, results: int = 1, **attributes: Any) -> str:
        domain, _, kind = kind.rpartition(".")
        outputs = [f"{kind}_{len(self.nodes)}_{i}" for i in range(results)]
        names = [self.name(operand) for operand in operands]
        self.nodes.append(helper.make_node(kind, names, outputs, domain=domain, **attributes))
        return outputs[0]

    def write(self, folder: Path) -> None:
        read = {name for node in self.nodes for name in node.input}
        outputs = [name for node in self.nodes for name in node.output if name not in read]
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in self.inputs.items()
        ]
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        model = helper.make_model(
            helper.make_graph(self.nodes, folder.name, inputs, results, self.constants),
            opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(MICROSOFT[:-1], 1)],
            ir_version=10,
        )
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        data = folder / "test_data_set_0"
        data.mkdir(parents=True, exist_ok=True)
        onnx.save(model, folder / "model.onnx")
        if self.tolerance:
            (folder / "data.json").write_text(f'{{"atol": {self.tolerance}}}\n')
        for role, arrays in (
            ("input", self.inputs.values()),
            ("output", session.run(None, self.inputs)),
        ):
            for i, array in enumerate(arrays):
                onnx.save_tensor(numpy_helper.from_array(array), data / f"{role}_{i}.pb")


def pairs(c: Case) -> None:
    x = c.input(c.values(np.float32, 3, 10))

    def pair(domain: str, scale: Array, zero: Operand, **attributes: Any) -> None:
        q = c.add(domain + "QuantizeLinear", x, scale, zero, **attributes)
        c.add(domain + "DequantizeLinear", q, scale, zero, **attributes)

    pair("", c.scale(0.01, 3), c.weights(3), axis=-2)
    pair("", c.scale(0.01, 3, 3), c.values(U8, 3, 3), axis=1, block_size=4)
    pair("", c.scale(0.1), c.nibbles(True))
    pair("", c.scale(0.1, 10), c.nibbles(False, 10))
    pair(MICROSOFT, c.scale(5e-5), c.values(np.uint16))
    scale = c.scale(0.1)
    c.add(
        "DequantizeLinear", c.add("QuantizeLinear", x, scale, output_dtype=TensorProto.INT4), scale
    )
    signed = c.scale(0.1, 3, 3) * np.array([1, -1, 0], np.float32)
    stored = c.add("Transpose", c.nibbles(True, 3, 9))
    c.add("DequantizeLinear", stored, signed, axis=0, block_size=4)


def products(c: Case) -> None:
    x, m = c.quantized(U8, 1, 4, 5, 5), c.quantized(U8, 3, 7)
    bias = c.values(np.int16, 6).astype(np.int32) // 8
    w = [c.weights(6, 2, 3, 3), c.scale(0.01, 6), np.zeros(6, I8)]
    c.add("QLinearConv", *x, *w, *c.parameters(U8, 0.05), bias, group=2, pads=[1, 0, 1, 2])
    c.add("ConvInteger", x[0], c.values(U8, 2, 4, 2, 2), x[2], c.values(U8), strides=[2, 1])
    b = [c.weights(7, 6), c.scale(0.01, 6), c.weights(6) // 4]
    c.add("QLinearMatMul", *m, *b, *c.parameters(U8, 0.03))
    c.add("MatMulInteger", m[0], b[0], m[2], b[2])
    c.add(
        MICROSOFT + "QGemm", *m, b[0].T, *b[1:], bias, *c.parameters(U8, 0.02), transB=1, alpha=0.6
    )
    c.add(MICROSOFT + "QGemm", *m, c.weights(3, 6), *b[1:], transA=1)
    real_bias = c.values(np.float32, 6)
    c.add(MICROSOFT + "MatMulIntegerToFloat", m[0], b[0], m[1], b[1], m[2], b[2], real_bias)
    c.add(
        MICROSOFT + "DynamicQuantizeMatMul", c.input(c.values(np.float32, 2, 2, 7)), *b, real_bias
    )


def between_floats(c: Case, dtype: Any) -> None:
    x, y = c.quantized(dtype, 2, 3, 4, 5), c.quantized(dtype, 2, 3, 1, 5)

    def add(kind: str, about: float, *operands: Operand, **attributes: Any) -> None:
        c.add(MICROSOFT + "QLinear" + kind, *operands, *c.parameters(dtype, about), **attributes)

    add("Add", 0.04, *x, *y)
    add("Mul", 0.08, *x, *y)
    add("Sigmoid", 0.008, *x)
    add("LeakyRelu", 0.03, *x, alpha=0.2)
    add("GlobalAveragePool", 0.01, *x, channels_last=int(dtype == I8))
    window = {"kernel_shape": [2, 3], "pads": [1, 1, 0, 1], "strides": [2, 2]}
    add("AveragePool", 0.02, *x, channels_last=int(dtype == U8), **window)
    add("Where", 0.03, c.values(I8, 4, 5) > 0, *x, *y)
    c.add(MICROSOFT + "QLinearConcat", *c.parameters(dtype, 0.03), *x, *y, axis=-2)
    unit = [np.asarray(1 / 256, np.float32), np.asarray(np.iinfo(dtype).min, dtype)]
    c.add(MICROSOFT + "QLinearSoftmax", *x, *unit, axis=2, opset=13 if dtype == U8 else 11)


def blocks(c: Case) -> None:
    x, rows = c.input(c.values(np.float32, 2, 40)), c.input(np.array([[4, 0], [-2, 1]]))
    zeros: list[tuple[int, Operand]] = [(4, None), (4, c.values(U8, 5, 2)), (2, None)]
    zeros += [(4, c.scale(8, 5, 3)), (8, c.values(U8, 5, 3))]
    for bits, zero in zeros:
        operands = [c.values(U8, 5, 3, 2 * bits), c.values(np.float32, 5, 3) / 9, zero]
        sizes = {"K": 40, "N": 5, "bits": bits, "block_size": 16}
        c.add(MICROSOFT + "MatMulNBits", x, *operands, None, c.values(np.float32, 5), **sizes)
    tables: list[tuple[Operand, Operand]] = [(c.nibbles(True, 5, 20), None)]
    tables += [(c.nibbles(False, 5, 20), c.nibbles(False, 5, 2)), (c.nibbles(False, 5, 20), None)]
    tables += [(c.values(U8, 5, 10), None), (c.values(U8, 5, 10), c.values(U8, 5, 1))]
    for table, zero in tables:
        c.add(
            MICROSOFT + "GatherBlockQuantized", table, rows, c.scale(1, 5, 2), zero, block_size=16
        )


def transformer(c: Case) -> None:
    x = c.quantized(U8, 2, 3, 8)
    mask = np.array([[1, 1, 0], [1, 1, 1]], np.int32)

    def attend(mask: Operand, past: Operand = None, **attributes: Any) -> None:
        operands = [x[0], c.weights(8, 24), c.values(np.float32, 24), x[1], c.scale(0.005, 24)]
        operands += [mask, x[2], np.zeros(24, I8), past]
        results = 1 if past is None else 2
        c.add(MICROSOFT + "QAttention", *operands, results=results, num_heads=2, **attributes)

    attend(mask)
    attend(np.array([2, 3], np.int32))
    attend(np.array([3, 3, 1, 0], np.int32))
    attend(None, c.values(np.float32, 2, 2, 2, 2, 4), unidirectional=1)
    words = c.input(c.values(U8, 2, 3).astype(np.int32) % 7)
    tables = [c.values(U8, *shape) for shape in [(7, 8), (5, 8), (2, 8), (8,), (8,)]]
    parameters = [c.scale(0.01) for _ in tables] + [c.values(U8) for _ in tables]
    c.add(
        MICROSOFT + "QEmbedLayerNormalization", words, mask, *tables, mask, *parameters, results=2
    )


def recurrent(c: Case) -> None:
    """ONNX Runtime rounds the input and the states to 8 bits, which moves results by some 0.01."""
    c.tolerance = 0.02
    x = c.input(c.values(np.float32, 3, 2, 5))
    for shape in (2,), (2, 16):
        operands = [c.weights(2, 5, 16), c.weights(2, 4, 16), c.values(np.float32, 2, 32)]
        parameters = [
            c.scale(0.01, *shape),
            np.zeros(shape, I8),
            c.scale(0.02, *shape),
            np.zeros(shape, I8),
        ]
        attributes: dict[str, Any] = {"results": 3, "hidden_size": 4, "direction": "bidirectional"}
        c.add(
            MICROSOFT + "DynamicQuantizeLSTM", x, *operands, *[None] * 4, *parameters, **attributes
        )


CASES: dict[str, Callable[[Case], None]] = {
    "pairs": pairs,
    "products": products,
    "unsigned": lambda c: between_floats(c, U8),
    "signed": lambda c: between_floats(c, I8),
    "blocks": blocks,
    "transformer": transformer,
    "recurrent": recurrent,
}


def main() -> None:
    for name, build in CASES.items():
        case = Case(int(sys.argv[2]) if len(sys.argv) > 2 else 0)
        build(case)
        case.write(Path(sys.argv[1]) / name)


if __name__ == "__main__":
    main()
