"""Runs in mem0's own environment: one job as JSON in, scores and timings as JSON out.

mem0 keeps its defaults but for the embedder, which is local, and `infer=False`.
"""

import json
import os
import sys
import tempfile
import time
import uuid

EMBEDDER = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
USER = {"user_id": "benchmark"}


def open_memory(folder):
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=folder)
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from mem0 import Memory

    TextEmbedding.add_custom_model(
        EMBEDDER,
        pooling=PoolingType.MEAN,
        normalization=True,
        sources=ModelSource(hf=EMBEDDER),
        dim=DIMENSIONS,
        model_file="onnx/model_quantized.onnx",
    )
    vectors = {"path": f"{folder}/qdrant", "embedding_model_dims": DIMENSIONS}
    return Memory.from_config(
        {
            "embedder": {"provider": "fastembed", "config": {"model": EMBEDDER}},
            "vector_store": {"provider": "qdrant", "config": vectors},
            "llm": {"provider": "openai", "config": {"api_key": "never-called"}},
        }
    )


def load_for_timing(memory, texts):
    """Straight into its vector store, with random vectors: a scan takes as long with any."""
    import numpy as np

    memory.vector_store.insert(
        vectors=np.random.default_rng(0).normal(size=(len(texts), DIMENSIONS)).tolist(),
        payloads=[{"data": text, "text_lemmatized": text, **USER} for text in texts],
        ids=[str(uuid.uuid4()) for _ in texts],
    )


def main():
    job = json.load(sys.stdin)
    answers, seconds = [], []
    with tempfile.TemporaryDirectory() as folder:
        memory = open_memory(folder)
        if job["only_timing"]:
            load_for_timing(memory, list(job["texts"].values()))
        else:
            for key, text in job["texts"].items():
                memory.add(text, metadata={"key": key}, infer=False, **USER)
        for query in job["queries"]:
            start = time.perf_counter()
            found = memory.search(query, top_k=10, filters=USER)["results"]
            seconds.append(time.perf_counter() - start)
            answers.append([[(r.get("metadata") or {}).get("key"), r["score"]] for r in found])
        has_keywords = memory.vector_store._get_bm25_encoder() is not None
        memory.vector_store.client.close()
    print(json.dumps({"answers": answers, "seconds": seconds, "has_keywords": has_keywords}))


if __name__ == "__main__":
    main()
