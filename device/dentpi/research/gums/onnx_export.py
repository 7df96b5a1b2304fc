"""A calibrated choice as one ONNX graph, from a full row of features to a probability."""

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxmltools import convert_xgboost
from onnxmltools.convert.common.data_types import FloatTensorType
from skl2onnx import to_onnx
from xgboost import XGBClassifier

from dentpi.gums import features
from dentpi.research.gums.learners import Linear
from dentpi.research.gums.selection import Choice

_OPSETS = {"": 15, "ai.onnx.ml": 1}  # what the XGBoost converter and onnxruntime 1.22 both know
_IR_VERSION = 8


def choice_to_onnx(choice: Choice) -> bytes:
    model, width = choice.scorer.model, len(choice.scorer.columns)
    steps, constants = _linear(model) if isinstance(model, Linear) else _classifier(model, width)
    steps = [
        helper.make_node("Gather", ["features", "columns"], ["X"], axis=1),
        *steps,
        helper.make_node("Mul", ["score", "slope"], ["scaled"]),
        helper.make_node("Add", ["scaled", "offset"], ["log_odds"]),
        helper.make_node("Sigmoid", ["log_odds"], ["probability"]),
    ]
    constants += _constants(
        columns=choice.scorer.columns.astype(np.int64),
        slope=np.float32(choice.slope),
        offset=np.float32(choice.offset),
    )
    graph = helper.make_graph(
        steps,
        choice.scorer.name,
        [helper.make_tensor_value_info("features", onnx.TensorProto.FLOAT, [None, len(features.NAMES)])],
        [helper.make_tensor_value_info("probability", onnx.TensorProto.FLOAT, [None])],
        constants,
    )
    opsets = [helper.make_opsetid(*opset) for opset in _OPSETS.items()]
    return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION).SerializeToString())


def _linear(model: Linear) -> tuple[list[onnx.NodeProto], list[onnx.TensorProto]]:
    steps = [
        helper.make_node("Sub", ["X", "centre"], ["centred"]),
        helper.make_node("MatMul", ["centred", "weights"], ["score"]),
    ]
    return steps, _constants(centre=model.centre, weights=model.weights.astype(np.float32))


def _classifier(fitted: object, width: int) -> tuple[list[onnx.NodeProto], list[onnx.TensorProto]]:
    if isinstance(fitted, XGBClassifier):
        model = convert_xgboost(
            fitted, initial_types=[("X", FloatTensorType([None, width]))], target_opset=_OPSETS[""]
        )
    else:
        model = to_onnx(
            fitted,
            np.zeros((1, width), np.float32),
            options={"zipmap": False},
            target_opset=_OPSETS,
        )
    second_class = helper.make_node("Gather", [model.graph.output[1].name, "second"], ["score"], axis=1)
    return [*model.graph.node, second_class], [*model.graph.initializer, *_constants(second=np.int64(1))]


def _constants(**values: object) -> list[onnx.TensorProto]:
    return [numpy_helper.from_array(np.asarray(value), name) for name, value in values.items()]
