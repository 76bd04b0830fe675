"""`amt export`."""

from collections.abc import Sequence
from pathlib import Path

from amt.cli.arguments import Parser
from amt.errors import AmtError
from amt.files.atomic import require_absent
from amt.runtime import own_code
from amt.runtime.shipped import locate


def main(arguments: Sequence[str]) -> int:
    parser = Parser("export", "fast -o fast.onnx", "RUN/checkpoints/last.ckpt -o bare.pt")
    parser.add_argument("model", metavar="NAME_OR_FILE", help="a shipped model's name, a model.pt or a .ckpt")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help="ends in .onnx or .pt")
    parser.add_code()
    parser.add_force()
    options = parser.parse_args(arguments)
    if options.code:
        own_code.add(options.code)
    output = options.output
    source = locate(options.model)
    kind = output.suffix.lower()
    if kind not in (".onnx", ".pt"):
        raise AmtError(f"{output}: the name must end in .onnx or .pt")
    if not options.force:
        require_absent([output])

    from amt.runtime.model_file import ModelFile

    file = ModelFile.read(source)
    if kind == ".pt":
        file.tuned_decoding()
        file.write(output, options.force)
        print(f"Wrote {output}")
    else:
        from amt.runtime.export import export_onnx

        difference = export_onnx(file, output, options.force)
        print(f"Wrote {output}; its scores are within {difference:.1e} of PyTorch's")
    return 0
