"""`amt export`."""

from collections.abc import Sequence
from pathlib import Path

from amt.cli.arguments import Parser
from amt.errors import AmtError
from amt.model_format import locate


def main(arguments: Sequence[str]) -> int:
    parser = Parser("export", "fast -o fast.onnx", "RUN/checkpoints/last.ckpt -o bare.pt")
    parser.add_argument("model", metavar="NAME_OR_FILE", help="a shipped model's name, a model.pt or a .ckpt")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help="ends in .onnx or .pt")
    parser.add_argument("--force", action="store_true", help="replace an existing .pt file")
    options = parser.parse_args(arguments)
    output, source = options.output, locate(options.model)
    kind = output.suffix.lower()
    if kind not in (".onnx", ".pt"):
        raise AmtError(f"{output}: the name must end in .onnx or .pt")
    if (
        kind == ".pt" and output.exists() and not options.force
    ):  # an ONNX file can be made again; trained weights cannot
        raise AmtError(f"{output}: exists; add --force to replace it")

    from amt.model_file import ModelFile

    file = ModelFile.read(source)
    if kind == ".pt":
        file.tuned_decoding()
        file.write(output)
        print(f"Wrote {output}")
    else:
        from amt.export import export_onnx

        print(f"Wrote {output}; its scores are within {export_onnx(file, output):.1e} of PyTorch's")
    return 0
