"""Exports small networks of different kinds as cases, with ONNX Runtime's outputs.

    python scripts/export_architectures.py FOLDER && build/bin/kwc test FOLDER

Weights are random. Each network is exported with a symbolic batch, by each of PyTorch's exporters
that can run.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import torch
import torchvision
import transformers
from torch import nn

Network = tuple[nn.Module, tuple[torch.Tensor, ...]]


class Call(nn.Module):
    """Gives a module's inputs by name, and takes its first output."""

    def __init__(self, inner: nn.Module, *names: str) -> None:
        super().__init__()
        self.inner = inner
        self.names = names

    def forward(self, first: torch.Tensor, second: torch.Tensor | None = None) -> torch.Tensor:
        """Runs the inner module."""
        named = dict(zip(self.names, (first, second), strict=False))
        result: torch.Tensor = self.inner(**named)[0]
        return result


def tokens(length: int) -> torch.Tensor:
    """A batch of token ids."""
    return torch.randint(3, 50, (2, length))


def recurrent() -> Network:
    """A bidirectional LSTM of two layers."""
    lstm = nn.LSTM(8, 16, 2, batch_first=True, bidirectional=True)
    return Call(lstm, "input"), (torch.randn(2, 7, 8),)


def image_decoder() -> Network:
    """Transposed convolution, group normalisation and bicubic resizing."""
    layers = nn.Sequential(
        nn.ConvTranspose2d(4, 8, 3, 2, 1, 1),
        nn.GroupNorm(2, 8),
        nn.SiLU(),
        nn.Upsample(scale_factor=1.5, mode="bicubic"),
        nn.Conv2d(8, 12, 3, padding=1, padding_mode="reflect"),
        nn.PixelShuffle(2),
    )
    return layers, (torch.randn(2, 4, 9, 7),)


def whisper() -> Network:
    """Speech recognition."""
    config = transformers.WhisperConfig(
        d_model=48, encoder_layers=1, decoder_layers=1, max_source_positions=20
    )
    model = Call(transformers.WhisperModel(config), "input_features", "decoder_input_ids")
    return model, (torch.randn(2, 80, 40), tokens(5))


def t5() -> Network:
    """An encoder and a decoder."""
    config = transformers.T5Config(vocab_size=64, d_model=32, d_ff=64, num_layers=1)
    model = Call(transformers.T5Model(config), "input_ids", "decoder_input_ids")
    return model, (tokens(9), tokens(5))


def llama() -> Network:
    """A decoder with rotary embeddings and grouped queries."""
    config = transformers.LlamaConfig(
        vocab_size=64,
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=1,
        num_attention_heads=4,
        num_key_value_heads=2,
    )
    return Call(transformers.LlamaModel(config), "input_ids"), (tokens(9),)


def segformer() -> Network:
    """Segmentation."""
    config = transformers.SegformerConfig(depths=[1, 1, 1, 1])
    model = Call(transformers.SegformerForSemanticSegmentation(config), "pixel_values")
    return model, (torch.randn(2, 3, 64, 64),)


def yolos() -> Network:
    """Detection."""
    config = transformers.YolosConfig(
        hidden_size=48, num_hidden_layers=1, intermediate_size=64, image_size=[64, 96]
    )
    model = Call(transformers.YolosForObjectDetection(config), "pixel_values")
    return model, (torch.randn(2, 3, 48, 64),)


def swin() -> Network:
    """Attention in shifted windows."""
    model = torchvision.models.SwinTransformer([4, 4], 16, [2, 1], [2, 2], [4, 4])
    return model, (torch.randn(2, 3, 40, 40),)


def export(folder: Path, make: Callable[[], Network], *, dynamo: bool) -> None:
    """Writes one case."""
    torch.manual_seed(0)
    network, inputs = make()
    data = folder / "test_data_set_0"
    names = [f"input_{i}" for i in range(len(inputs))]
    folder.mkdir(parents=True, exist_ok=True)
    path = str(folder / "model.onnx")
    axes = {name: {0: "batch"} for name in names}
    torch.onnx.export(
        network.eval(),
        inputs,
        path,
        input_names=names,
        dynamic_axes=None if dynamo else axes,
        dynamic_shapes=[{0: torch.export.Dim.AUTO} for _ in inputs] if dynamo else None,
        dynamo=dynamo,
    )
    feed = {name: tensor.numpy() for name, tensor in zip(names, inputs, strict=True)}
    outputs = onnxruntime.InferenceSession(path).run(None, feed)
    data.mkdir(exist_ok=True)
    for name, array in [*feed.items(), *((f"output_{i}", y) for i, y in enumerate(outputs))]:
        np.save(data / name, array)


def main() -> int:
    """Exports every network, and returns the number that PyTorch could not."""
    failures = 0
    for dynamo in (False, True):
        for make in (recurrent, image_decoder, whisper, t5, llama, segformer, yolos, swin):
            name = f"{make.__name__}_{'dynamo' if dynamo else 'script'}"
            try:
                export(Path(sys.argv[1]) / name, make, dynamo=dynamo)
            except (RuntimeError, ImportError, ValueError) as error:
                print(f"cannot export {name}: {str(error)[:200]}", file=sys.stderr)
                failures += 1
    return failures


if __name__ == "__main__":
    sys.exit(main())
