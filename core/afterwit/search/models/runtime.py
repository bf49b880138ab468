"""A converted model in ONNX Runtime."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


class Runtime:
    def __init__(self, folder: Path, *, is_one_off: bool = False) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or the import writes a device id and events
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        # The graph is written fused, so optimizing would only slow a cold start.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        if is_one_off:  # rearranging the weights takes longer than it saves on a few texts
            options.add_session_config_entry("session.disable_prepacking", "1")
        self._session = onnxruntime.InferenceSession(
            str(folder / "model.onnx"), options, providers=["CPUExecutionProvider"]
        )

    def pooled(self, ids: Sequence[int], by_first_token: bool) -> NDArray[np.float32]:
        feed = {"ids": np.array([ids], np.int64), "positions": np.arange(len(ids))[None]}
        states: NDArray[np.float32] = self._session.run(None, feed)[0][0]
        pooled: NDArray[np.float32] = states[0] if by_first_token else states.mean(axis=0)
        return pooled
