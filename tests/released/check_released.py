#!/usr/bin/env python3
"""Check that what users made with a released graft works with the current one. `./dev test --full` runs this.

The release makes every file anew, and the current version then uses it. A check's name starts with its kind:

    plugin-binary   an example or a scaffold, built with the release, passes its tests after the upgrade
    plugin-source   the same project builds against the current SDK, and passes its tests
    host-binary     the embedding example, built with the release, runs with the current library
    host-source     the same project builds against the current SDK, and runs
    config          a pipeline file that the release ships
    resolved        a pipeline as `graft check --resolved` prints it
    gir             a program as `graft opt` prints it after some pass
    graft           a program as `graft compile` saves it

A test program of the release must have its recorded outcome. Any other program must do what it does in the release.
"""

import argparse
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS / "tools"), str(TESTS / "onnx_nn")]

import numpy as np
from check_programs import Run, complaint, judge
from compare import difference
from onnx_models import Model, node_models, whole_models
from outcomes import Json, find_programs, headers, make_input, write_npy

Words = Sequence[str | Path]

PIPELINES = ("cpu", "stream", "reference")
SCAFFOLDS = ("pass", "op", "backend")
# For each example that takes part in running a program: that program, and its input.
EXAMPLE_CALLS = {
    "my_backend": ("program.py", "n=5"),
    "my_ops": ("program.py", "limit=0.5"),
    "my_types": ("table.py", "n=10"),
    "nan_check": ("program.py", "shift=0.0"),
}


class Failure(Exception):
    """Ends a check."""


@dataclass
class Versions:
    """Each is an installed tree or a build tree; they have the same layout."""

    released: Path
    current: Path


@dataclass
class Form:
    """The way in which a program gets from the release to the current version."""

    kind: str  # config, resolved, gir or graft
    pipeline: str
    stop_after: str = ""

    def name(self, subject: str) -> str:
        return " ".join(filter(None, (self.kind, subject, self.pipeline, self.stop_after)))


@dataclass
class Call:
    program: Path
    inputs: Words
    types: Words = ()

    def words(self, pipeline: str | Path) -> Words:
        return [self.program, "--pipeline", pipeline, *self.types, *self.inputs]


@dataclass
class Check:
    name: str
    perform: Callable[[Path], None]  # takes an empty folder


def attempt(*command: str | Path, cwd: Path | None = None) -> Run:
    # Settings such as GRAFT_PLUGIN_PATH would let one version use the other's files.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GRAFT_")}
    try:
        return subprocess.run(
            command, cwd=cwd, env=environment, capture_output=True, encoding="utf-8", errors="replace", timeout=300
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, -1, "", "no answer")


def run(*command: str | Path, cwd: Path | None = None) -> str:
    done = attempt(*command, cwd=cwd)
    if done.returncode:
        output = (done.stdout + done.stderr).rstrip()[-2000:]
        raise Failure(f"{' '.join(map(str, command))} ended with {done.returncode}\n{output}")
    return done.stdout


def graft(prefix: Path) -> Path:
    return prefix / "bin/graft"


def pipeline_file(versions: Versions, form: Form, folder: Path) -> Path:
    if form.kind == "config":
        return versions.released / "share/graft/pipelines" / f"{form.pipeline}.yaml"
    file = folder / "resolved.yaml"
    file.write_text(run(graft(versions.released), "check", form.pipeline, "--resolved"), encoding="utf-8")
    return file


def carry_over(versions: Versions, form: Form, call: Call, folder: Path) -> Run:
    """Makes the form with the release, and runs it with the current version. Results go to folder/results."""
    made = folder / f"made.{form.kind}"
    words: Words
    if form.kind == "graft":
        run(graft(versions.released), "compile", *call.words(form.pipeline), "-o", made)
        words = [made, *call.inputs]
    elif form.kind == "gir":
        run(graft(versions.released), "opt", *call.words(form.pipeline), "--stop-after", form.stop_after, "-o", made)
        words = [made, "--pipeline", form.pipeline, "--verify-each", *call.inputs]
    else:
        words = call.words(pipeline_file(versions, form, folder))
    return attempt(graft(versions.current), "run", *words, "--output-dir", folder / "results")


def compare_with_release(versions: Versions, form: Form, call: Call, folder: Path) -> None:
    printed = run(graft(versions.released), "run", *call.words(form.pipeline), "--output-dir", folder / "wanted")
    done = carry_over(versions, form, call, folder)
    if done.returncode:
        raise Failure(complaint(done))
    if done.stdout != printed:
        raise Failure(f"printed {done.stdout!r}, expected {printed!r}")
    results, wanted = (sorted((folder / name).glob("*.npy")) for name in ("results", "wanted"))
    if len(results) != len(wanted):
        raise Failure(f"{len(results)} results, expected {len(wanted)}")
    for got, want in zip(results, wanted):
        if problem := difference(np.load(got), np.load(want)):
            raise Failure(f"result {got.stem} {problem}")


def check_program(versions: Versions, form: Form, program: Path, want: Json, folder: Path) -> None:
    inputs = []
    for name, value in want["inputs"].items():
        if not isinstance(value, str):
            write_npy(path := folder / f"{name}.npy", make_input(value))
            value = path
        inputs.append(f"--input={name}={value}")
    types = [f"--type={declared.strip()}" for declared in ";".join(headers(program, "types")).split(";") if declared]
    done = carry_over(versions, form, Call(program, inputs, types), folder)
    if problem := judge(program, want, done, folder / "results"):
        raise Failure(f"[{want['case']}] {problem}")


def check_model(versions: Versions, form: Form, model: Model, folder: Path) -> None:
    (file := folder / "model.onnx").write_bytes(model.content)
    for name, array in model.inputs.items():
        np.save(folder / name, array)
    inputs = [f"--input={name}={folder / name}.npy" for name in model.inputs]
    compare_with_release(versions, form, Call(file, inputs), folder)


def check_pipeline_is_valid(versions: Versions, form: Form, folder: Path) -> None:
    run(graft(versions.current), "check", pipeline_file(versions, form, folder))


def build_project(versions: Versions, name: str, prefix: Path, folder: Path) -> Path:
    """Builds one of the release's examples or scaffolds against the graft in `prefix`."""
    project = folder / name
    if name.startswith("new_"):
        run(graft(versions.released), "new-plugin", name, "--kind", name.removeprefix("new_"), cwd=folder)
    else:
        shutil.copytree(versions.released / "share/graft/examples" / name, project)
    # -O0 is quicker to build, and the interface is the same.
    settings = [f"-Dgraft_DIR={prefix}/lib/cmake/graft", "-DCMAKE_C_FLAGS=-O0", "-DCMAKE_CXX_FLAGS=-O0"]
    run("cmake", "-G", "Ninja", "-B", "build", *settings, cwd=project)
    run("cmake", "--build", "build", "--parallel", "1", cwd=project)
    return project


def test_project(project: Path) -> None:
    run("ctest", "--test-dir", "build", "--output-on-failure", "--no-tests=error", cwd=project)


def check_source(versions: Versions, name: str, folder: Path) -> None:
    test_project(build_project(versions, name, versions.current, folder))


def check_binary(versions: Versions, name: str, folder: Path) -> None:
    # An upgrade in place: the project knows only this copy, which then gives way to the current version.
    installed = shutil.copytree(versions.released, folder / "installed", symlinks=True)
    project = build_project(versions, name, installed, folder)
    shutil.rmtree(installed)
    installed.symlink_to(versions.current)
    test_project(project)
    if name in EXAMPLE_CALLS:
        program, given = EXAMPLE_CALLS[name]
        call, pipeline = Call(project / "tests" / program, ["--input", given]), str(project / "pipeline.yaml")
        for form in (Form("graft", pipeline), Form("gir", pipeline, "select-kernels"), Form("resolved", pipeline)):
            (own := folder / form.kind).mkdir()
            compare_with_release(versions, form, call, own)


def project_checks(versions: Versions) -> Iterator[Check]:
    examples = sorted(file.parent.name for file in versions.released.glob("share/graft/examples/*/CMakeLists.txt"))
    for name in [*examples, *(f"new_{kind}" for kind in SCAFFOLDS)]:
        kind = "host" if name == "embedding" else "plugin"
        yield Check(f"{kind}-binary {name}", partial(check_binary, versions, name))
        yield Check(f"{kind}-source {name}", partial(check_source, versions, name))


def pipeline_checks(versions: Versions) -> Iterator[Check]:
    """These run nothing, so they also cover a pipeline that needs a device."""
    for file in sorted(versions.released.glob("share/graft/pipelines/*.yaml")):
        for form in (Form("config", file.stem), Form("resolved", file.stem)):
            yield Check(form.name("check"), partial(check_pipeline_is_valid, versions, form))


def gir_forms(versions: Versions) -> Iterator[Form]:
    """One for each pass of each pipeline."""
    for pipeline in PIPELINES:
        resolved = run(graft(versions.released), "check", pipeline, "--resolved")
        section = resolved.partition("\npasses:\n")[2].partition("\nbackends:")[0]
        passes = re.findall(r"^  - (?:name: )?(\S+)$", section, re.MULTILINE)
        if not passes:
            raise Failure(f"found no passes in the pipeline {pipeline}:\n{resolved}")
        for index, name in enumerate(passes):
            yield Form("gir", pipeline, f"{name}#{passes[: index + 1].count(name)}")


def form_lists(versions: Versions) -> Iterator[list[Form]]:
    """The forms for one program after another, without end.

    Every program is saved with every pipeline. Trying every other form on every program would take too long, so the
    programs take turns at those.
    """
    girs = list(gir_forms(versions))
    files = [Form(kind, pipeline) for kind in ("config", "resolved") for pipeline in PIPELINES]
    for turn in itertools.count():
        points = [girs[(turn + offset) % len(girs)] for offset in (0, len(girs) // 3)]
        yield [*(Form("graft", pipeline) for pipeline in PIPELINES), *points, files[turn % len(files)]]


def program_checks(versions: Versions, folder: Path) -> Iterator[Check]:
    programs = [path for path in find_programs([folder]) if headers(path, "case") and not headers(path, "may-refuse")]
    if not programs:
        raise Failure(f"{folder} has no test programs")
    for program, forms in zip(programs, form_lists(versions)):
        cases = [json.loads(line) for line in program.with_suffix(".expected").read_text().splitlines()]
        for form, want in zip(forms, itertools.cycle(cases)):
            name = form.name(f"{program.parent.name}/{program.name}")
            yield Check(name, partial(check_program, versions, form, program, want))


def model_checks(versions: Versions) -> Iterator[Check]:
    for model, forms in zip(node_models(), form_lists(versions)):
        for form in forms:
            yield Check(form.name(model.name), partial(check_model, versions, form, model))
    for model in whole_models():
        for form in [*(Form("graft", pipeline) for pipeline in PIPELINES), *gir_forms(versions)]:
            yield Check(form.name(model.name), partial(check_model, versions, form, model))


def find_problem(check: Check) -> str:
    with tempfile.TemporaryDirectory() as folder:
        try:
            check.perform(Path(folder))
        except Failure as failure:
            return str(failure)
    return ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--released", type=Path, required=True, help="the prefix in which the release is installed")
    parser.add_argument("--programs", type=Path, required=True, help="tests/programs of the release")
    parser.add_argument("--current", type=Path, default=Path("build"), help="a build tree or an installed one")
    parser.add_argument("--only", default="", help="a regular expression on the check's name")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    versions = Versions(options.released.resolve(), options.current.resolve())
    for prefix in (versions.released, versions.current):
        if not graft(prefix).is_file():
            parser.error(f"there is no {graft(prefix)}")
    checks = [
        *project_checks(versions),
        *pipeline_checks(versions),
        *program_checks(versions, options.programs.resolve()),
        *model_checks(versions),
    ]
    checks = [check for check in checks if re.search(options.only, check.name)]
    passed: Counter[str] = Counter()
    with ThreadPoolExecutor(options.jobs) as pool:
        for check, problem in zip(checks, pool.map(find_problem, checks)):
            passed[check.name.split()[0]] += not problem
            if problem:
                print(f"FAIL {check.name}: {problem}", flush=True)
    failed = len(checks) - passed.total()
    print(
        f"{passed.total()} passed ({', '.join(f'{count} {kind}' for kind, count in passed.items())}), {failed} failed"
    )
    return int(failed > 0 or not checks)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as failure:
        sys.exit(str(failure))
