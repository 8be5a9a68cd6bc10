"""The Kokoro-82M synthesiser in PyTorch, filled from its ONNX release and run in batches."""

import json
import re
import tempfile
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download

REPOSITORY = "onnx-community/Kokoro-82M-v1.0-ONNX"
RATE = 24_000
ARCHITECTURE = {
    "n_token": 178,
    "hidden_dim": 512,
    "style_dim": 128,
    "n_layer": 3,
    "max_dur": 50,
    "dropout": 0.0,
    "n_mels": 80,
    "text_encoder_kernel_size": 5,
    "plbert": {"hidden_size": 768, "num_attention_heads": 12, "intermediate_size": 2048},
    "istftnet": {
        "upsample_kernel_sizes": [20, 12],
        "upsample_rates": [10, 6],
        "upsample_initial_channel": 512,
        "gen_istft_hop_size": 5,
        "gen_istft_n_fft": 20,
        "resblock_dilation_sizes": [[1, 3, 5]] * 3,
        "resblock_kernel_sizes": [3, 7, 11],
    },
}


def download() -> tuple[dict[str, torch.Tensor], dict[str, int]]:
    """The weights under their PyTorch names, and the number of each phonetic symbol."""
    import onnx

    graph = onnx.load(hf_hub_download(REPOSITORY, "onnx/model.onnx")).graph
    arrays = {a.name: torch.tensor(onnx.numpy_helper.to_array(a)) for a in graph.initializer}
    weights = {
        name.partition(".")[2]: array
        for name, array in arrays.items()
        if name.startswith(("encoder.", "decoder.")) and ".stft." not in name
    }
    for node in graph.node:
        if len(node.input) < 2 or node.input[1] not in arrays:
            continue
        path = re.sub(r"_\d+$", "", ".".join(node.name.split("/")[2:-1]))
        path = re.sub(r"^(?=shared|F0\.|N\.)", "predictor.", path)
        if node.op_type == "MatMul":
            weights[f"{path}.weight"] = arrays[node.input[1]].T
        elif node.op_type in ("Conv", "ConvTranspose") and ".stft" not in path:
            if len(node.input) > 2:
                path = node.input[2].partition(".")[2].removesuffix(".bias")
            weights[f"{path}.weight"] = arrays[node.input[1]]
        elif node.op_type == "LSTM":
            inputs, hidden, biases = (arrays[name] for name in node.input[1:4])
            names = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
            for name, both in zip(names, (inputs, hidden, *biases.chunk(2, 1)), strict=True):
                for suffix, array in zip(("l0", "l0_reverse"), both, strict=True):
                    entry, output, forget, cell = array.chunk(4)
                    weights[f"{path}.{name}_{suffix}"] = torch.cat([entry, forget, cell, output])
    tokenizer = json.loads(Path(hf_hub_download(REPOSITORY, "tokenizer.json")).read_bytes())
    return weights, tokenizer["model"]["vocab"]


class Kokoro:
    def __init__(
        self, weights: dict[str, torch.Tensor], symbols: dict[str, int], device: torch.device
    ) -> None:
        from kokoro.model import KModel

        with tempfile.NamedTemporaryFile() as empty:
            torch.save({}, empty.name)
            model = KModel(REPOSITORY, ARCHITECTURE | {"vocab": symbols}, empty.name)
        for module in model.modules():
            if hasattr(module, "weight_g"):
                torch.nn.utils.remove_weight_norm(module)
        missing = model.load_state_dict(weights, strict=False).missing_keys
        if missing := [name for name in missing if not re.search(r"\.norm\.|pooler", name)]:
            raise ValueError(f"{REPOSITORY} has no weights for {missing}")
        self.model: Any = model.to(device).eval()
        self.symbols, self.device = symbols, device
        if device.type == "cuda":
            generator = self.model.decoder.generator
            for block in [*generator.resblocks, *generator.noise_res]:
                block.bfloat16()
                block.register_forward_pre_hook(lambda _, xs: tuple(x.bfloat16() for x in xs))
                block.register_forward_hook(lambda _, xs, y: y.float())

    @torch.no_grad()
    def speak(
        self, sentences: list[str], styles: torch.Tensor, pitches: torch.Tensor, pace: float
    ) -> torch.Tensor:
        """Samples [sentences, time] for equally long phonetic spellings, all fitted to one time."""
        ids = [[0, *(self.symbols[symbol] for symbol in sentence), 0] for sentence in sentences]
        tokens = torch.tensor(ids, device=self.device)
        lengths = torch.full((len(ids),), tokens.shape[1])
        padding = torch.zeros_like(tokens, dtype=torch.bool)
        timbre, prosody = styles.to(self.device).chunk(2, 1)
        model, predictor = self.model, self.model.predictor
        context = model.bert_encoder(model.bert(tokens)).mT
        context = predictor.text_encoder(context, prosody, lengths, padding)
        ends = predictor.duration_proj(predictor.lstm(context)[0]).sigmoid().sum(-1).cumsum(1)
        # Few distinct lengths, since the GPU prepares its kernels anew for each.
        frames = 20 * max(2, round(ends[:, -1].mean().item() / pace / 20))
        times = (torch.arange(frames, device=self.device) + 0.5) * ends[:, -1:] / frames
        spread = torch.nn.functional.one_hot(torch.searchsorted(ends, times), tokens.shape[1])
        spread = spread.float().mT
        pitch, energy = predictor.F0Ntrain(context.mT @ spread, prosody)
        sounds = model.text_encoder(tokens, lengths, padding) @ spread
        return model.decoder(sounds, pitch * pitches.to(self.device)[:, None], energy, timbre)[:, 0]
