"""Cases that engines have got wrong, with results that follow from the operators' definitions."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from model import Array, Model, Tensor

INF, NAN = np.inf, np.nan


def add_cases(m: Model, is_constant: bool) -> list[Array]:
    expected: list[Array] = []

    def data(values: Any, dtype: str = "float32", scales: Any = None) -> Tensor:
        return (m.constant if is_constant else m.given)(np.array(values, dtype), scales)

    def check(values: Any, name: str, inputs: list[Any], *more: Any, **fields: Any) -> None:
        expected.append(np.array(values, m.add(name, inputs, *more, **fields).dtype))

    unit: dict[str, Any] = {"strideW": 1, "strideH": 1}
    image = data(np.reshape([-1, -2, -3, -4], (1, 2, 2, 1)))
    padded = m.add("PAD", [image, [[0, 0], [1, 1], [1, 1], [0, 0]]], inner=True)
    halving = dict.fromkeys(("strideW", "strideH", "filterWidth", "filterHeight"), 2)
    check(np.zeros((1, 2, 2, 1)), "MAX_POOL_2D", [padded], None, "Pool2D", **halving)

    a = m.add("ADD", [data([2, 0, 1]), data(1)], options="Add", inner=True)
    falling = m.add("TOPK_V2", [a, 3], [m.like(a), m.tensor("int32")], inner=True)
    check([3, 2, 6], "MUL", [a, m.add("REVERSE_V2", [falling, [0]], inner=True)], None, "Mul")

    operands = [data([[[[1, 10]]]]), data([[[[1, 2, 3, 4]]]]), None]
    check([[[[1, 2, 30, 40]]]], "DEPTHWISE_CONV_2D", operands, None, "DepthwiseConv2D", **unit)

    for row, position in (([1, NAN, 5, NAN], 1), ([NAN, NAN], 0), ([3, 7, 7], 1)):
        check(position, "ARG_MAX", [data(row), 0], m.tensor("int32"))

    spectrum = m.add("RFFT2D", [data([[1, 2, 3]]), [1, 3]], m.tensor("complex64"), inner=True)
    check([[6, -1.5]], "REAL", [spectrum], m.tensor("float32"))
    check([[0, 0.8660254]], "IMAG", [spectrum], m.tensor("float32"))

    for left, right in (((1, 0, 3), (3, 2)), ((2, 0), (0, 2))):
        operands = [data(np.ones(left)), data(np.ones(right))]
        check(np.ones(left) @ np.ones(right), "BATCH_MATMUL", operands)

    halves = data([1, 3, 5, -1, -3, 1000, -1000])
    check([2, 3, 4, 0, -1, 127, -128], "QUANTIZE", [halves], m.tensor("int8", (), (2, 1)))

    operands = [
        data([[[[12], [14]]]], "int8", (1, 10)),
        data(np.ones((1, 1, 3, 1)), "int8", (1, 0)),
    ]
    check([[[[6], [6]]]], "CONV_2D", operands, m.tensor("int8", (), (1, 0)), "Conv2D", **unit)

    quotient = m.add("DIV", [data([0, 1]), data([0, 0])], inner=True)
    check([True, False], "NOT_EQUAL", [quotient, quotient], m.tensor("bool"))
    check([False, True], "EQUAL", [quotient, data(INF)], m.tensor("bool"))

    large = data([-1000, -90, 0, 90, 1000] * 7)
    for name, values in {
        "LOGISTIC": [0, 0, 0.5, 1, 1],
        "TANH": [-1, -1, 0, 1, 1],
        "GELU": [0, 0, 0, 90, 1000],
        "EXP": [0, 0, 1, INF, INF],
    }.items():
        check(np.tile(np.array(values), 7), name, [large])

    # 1/0.1 rounds to 10 in f32, but the exact quotient is less.
    check([9, -10], "FLOOR_DIV", [data([1, -1]), data(0.1)])

    # A row so long that each probability rounds to 0.
    flat = m.add("TILE", [data([[5]], "int8", (1, 0)), [1, 600]], inner=True)
    zeros = m.add("SOFTMAX", [flat], m.tensor("int8", (), (2**-8, -128)), "Softmax", True, beta=1.0)
    check([-128], "REDUCE_MAX", [zeros, 1])
    return expected


def write(folder: Path) -> None:
    m = Model(0)
    expected = add_cases(m, is_constant=True) + add_cases(m, is_constant=False)
    square = np.array([[1, 2], [3, 4]], np.float32)
    for rows in ([[10, 20]], [[10, 20], [30, 40]]):
        x = m.given(np.array(rows, np.float32))
        m.entry(x).shape, m.entry(x).shapeSignature = [1, 2], [-1, 2]
        m.add("ADD", [m.constant(square), x])
        expected.append(square + m.inputs[-1])
    m.pack_inputs()
    m.pack_outputs()
    lists: dict[str, list[Array]] = {}
    for value in expected:
        lists.setdefault(value.dtype.name, []).append(value.ravel())
    sizes = np.array([size for value in expected for size in value.shape], np.int32)
    m.write(folder, [*map(np.concatenate, lists.values()), sizes])
