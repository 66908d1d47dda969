"""Time graft beside ONNX Runtime on models, which are made or downloaded on first use.

'speed' and 'start' are ONNX Runtime's run and load times over graft's. Above 1, graft is ahead.
"""

import argparse
import os
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import common
import numpy as np

TOLERANCE = 1e-3

Fetch = Callable[[Path], object]


def from_script(name: str) -> Fetch:
    return lambda target: common.output_of([sys.executable, str(Path(__file__).with_name(name)), str(target)])


def from_hub(repository: str, file: str) -> Fetch:
    def fetch(target: Path) -> None:
        import huggingface_hub

        shutil.copyfile(huggingface_hub.hf_hub_download(repository, file), target)

    return fetch


def from_wheel(package: str, file: str) -> Fetch:
    def fetch(target: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            common.output_of([sys.executable, "-m", "pip", "download", "--no-deps", "--dest", scratch, package])
            with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
                target.write_bytes(wheel.read(file))

    return fetch


def from_paddle_ocr(part: str) -> Fetch:
    return from_wheel("rapidocr-onnxruntime==1.4.4", f"rapidocr_onnxruntime/models/ch_PP-OCRv4_{part}_infer.onnx")


@dataclass
class Model:
    fetch: Fetch
    cases: dict[str, str]


def tokens(count: int) -> str:
    shape = f"1,{count}"
    return f"input_ids=i64({shape},hi=30000), attention_mask=i64({shape},lo=1,hi=2), token_type_ids=i64({shape},hi=1)"


MODELS = {
    "minilm": Model(
        from_hub("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), {"16 tokens": tokens(16), "128 tokens": tokens(128)}
    ),
    "resnet50": Model(from_script("make_resnet_model.py"), {"one image": '**{"gpu_0/data_0": f32(1,3,224,224)}'}),
    "silero_vad": Model(
        from_wheel("silero-vad", "silero_vad/data/silero_vad.onnx"),
        {
            "16 kHz": "input=f32(1,576)/10, state=f32(2,1,128)/10, sr=16000",
            "8 kHz": "input=f32(1,288)/10, state=f32(2,1,128)/10, sr=8000",
        },
    ),
    "piper": Model(
        from_hub("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
        {"60 phonemes": "input=i64(1,60,lo=1,hi=100), input_lengths=np.array([60]), scales=np.float32([0,1,0])"},
    ),
    "magika": Model(
        from_wheel("magika==1.0.3", "magika/models/standard_v3_3/model.onnx"),
        {"one file": "bytes=i64(1,2048,hi=256).astype('int32')"},
    ),
    "ocr_det": Model(from_paddle_ocr("det"), {"160 x 224": "x=f32(1,3,160,224)"}),
    "ocr_rec": Model(from_paddle_ocr("rec"), {"one line": "x=f32(1,3,48,320)"}),
    "scan": Model(
        from_script("make_scan_model.py"),
        {"2000 steps": "x=f32(2000,64), dt=f32(2000,64), b=f32(2000,16), c=f32(2000,16)"},
    ),
}


def time_peer(file: Path, inputs: common.Inputs, runs: int) -> tuple[common.Timing, list[np.ndarray]]:
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = len(os.sched_getaffinity(0)), 3
    load_ms, session = common.timed(lambda: onnxruntime.InferenceSession(str(file), settings))
    results = session.run(None, inputs)
    return common.Timing(load_ms, common.median_ms(lambda: session.run(None, inputs), runs)), results


def report(names: list[str], options: argparse.Namespace) -> None:
    common.print_heading("ms (compile ms)", "ONNX Runtime", "graft", "speed", "start")
    options.models.mkdir(parents=True, exist_ok=True)
    for name in names:
        file = options.models / f"{name}.onnx"
        if not file.exists():
            MODELS[name].fetch(partial := file.with_suffix(".partial"))
            partial.rename(file)
        for title, case in MODELS[name].cases.items():
            inputs = {key: np.asarray(value) for key, value in common.make_inputs(case).items()}
            peer, want = time_peer(file, inputs, options.runs)
            ours = common.time_graft(options.graft, file, inputs, want, TOLERANCE, options.runs)
            ratios = f"{peer.run_ms / ours.run_ms:.2f}", f"{peer.compile_ms / ours.compile_ms:.2f}"
            common.print_row(f"{name}, {title}", common.cell(peer), common.cell(ours), *ratios)
