"""One call for a model with one input, whichever runtime holds it."""

import threading
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from dentpi.errors import MissingExtraError
from dentpi.inference.bundle import Bundle

Runtime = Literal["onnx", "tflite"]
Floats = NDArray[np.float32]
Model = Callable[[Floats], list[Floats]]


def load_model(bundle: Bundle, stem: str, runtime: Runtime = "onnx", threads: int = 1) -> Model:
    content = bundle.read(f"{stem}.{runtime}")
    return onnx_model(content, threads) if runtime == "onnx" else _tflite_model(content, threads)


def onnx_model(content: bytes, threads: int = 1) -> Model:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.enable_cpu_mem_arena = False  # or each model keeps the most that it ever needed: 40 MB in all
    options.enable_mem_pattern = False  # without the arena, its one large block is mapped anew for each run
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # an idle station stays idle
    session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    session.disable_fallback()
    session._model_bytes = None  # a second copy of the weights, kept only for that fallback
    input_name = session.get_inputs()[0].name
    return lambda batch: list(session.run(None, {input_name: batch}))


def _tflite_model(content: bytes, threads: int) -> Model:
    interpreter = _tflite_interpreter()(model_content=content, num_threads=threads)
    [source] = interpreter.get_input_details()
    outputs = sorted(interpreter.get_output_details(), key=lambda output: output["name"])
    lock = threading.Lock()  # an interpreter keeps its tensors between calls

    def run(batch: Floats) -> list[Floats]:
        with lock:
            interpreter.resize_tensor_input(source["index"], batch.shape)
            interpreter.allocate_tensors()
            interpreter.set_tensor(source["index"], batch)
            interpreter.invoke()
            return [interpreter.get_tensor(output["index"]) for output in outputs]

    return run


def _tflite_interpreter() -> Any:
    try:
        from ai_edge_litert.interpreter import Interpreter
    except ImportError:
        try:
            from tflite_runtime.interpreter import Interpreter  # type: ignore[no-redef,unused-ignore]
        except ImportError:
            raise MissingExtraError("tflite") from None
    return Interpreter
