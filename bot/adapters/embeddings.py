"""Finds lessons that say the same thing in other words, with a small model that runs here."""

import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from bot.core.errors import Fault

if TYPE_CHECKING:
    from fastembed import TextEmbedding

MODEL = "Xenova/all-MiniLM-L6-v2"
# Stored vectors are comparable only while the weights stay the same.
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DIMENSIONS = 384
HUB_TIMEOUT_SECONDS = 5
RETRY_SECONDS = 300
_WEIGHTS = "onnx/model.onnx"
_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", _WEIGHTS)
_MAX_CHARACTERS = 4000  # more than the model reads
_STORED_AS = "<f4"

Key = TypeVar("Key")

_lock = threading.Lock()
_models: dict[Path, "TextEmbedding"] = {}
_failures: dict[Path, tuple[float, str]] = {}


def _download(folder: Path) -> None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    # A download retries for a long time. One request first tells whether the hub is there at all.
    get_hf_file_metadata(hf_hub_url(MODEL, _FILES[0], revision=REVISION), timeout=HUB_TIMEOUT_SECONDS)
    for name in _FILES:
        hf_hub_download(MODEL, name, revision=REVISION, local_dir=folder)


def _load(folder: Path) -> "TextEmbedding":
    if not all((folder / name).exists() for name in _FILES):
        _download(folder)

    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    if all(known["model"] != MODEL for known in TextEmbedding.list_supported_models()):
        TextEmbedding.add_custom_model(
            MODEL, PoolingType.MEAN, True, ModelSource(hf=MODEL), DIMENSIONS, model_file=_WEIGHTS
        )
    return TextEmbedding(MODEL, cache_dir=str(folder), specific_model_path=str(folder))


def _model(folder: Path) -> "TextEmbedding":
    """Loaded once for the process. After a failure, callers are refused at once for a while."""
    with _lock:
        if folder not in _models:
            retry_at, message = _failures.get(folder, (0.0, ""))
            if time.monotonic() < retry_at:
                raise Fault(message)
            try:
                _models[folder] = _load(folder)
            except Exception as error:  # the hub, the tokenizer and ONNX share no narrower type
                message = f"the embedding model {MODEL} could not be loaded into {folder}: {error}"
                _failures[folder] = time.monotonic() + RETRY_SECONDS, message
                raise Fault(message) from error
        return _models[folder]


def embed(data_dir: Path, texts: Sequence[str]) -> list[bytes]:
    """A unit vector for each text, ready to store. Raises Fault if the model cannot be loaded."""
    if not texts:
        return []
    model = _model(data_dir / "models" / MODEL.partition("/")[2])
    vectors = model.embed([text[:_MAX_CHARACTERS] for text in texts], batch_size=32)
    return [vector.astype(_STORED_AS).tobytes() for vector in vectors]


def shortlist(
    queries: Sequence[bytes], known: Mapping[Key, bytes], size: int = 5
) -> list[list[tuple[Key, float]]]:
    """For each query, the nearest keys with their cosine similarity, best first."""
    import numpy as np

    keys = list(known)
    matrix = np.frombuffer(b"".join(known.values()), _STORED_AS).reshape(len(keys), DIMENSIONS)
    lists = []
    for query in queries:
        scores = matrix @ np.frombuffer(query, _STORED_AS)
        lists.append([(keys[i], float(scores[i])) for i in np.argsort(-scores, kind="stable")[:size]])
    return lists
