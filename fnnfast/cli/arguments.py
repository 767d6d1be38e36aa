"""The options of every subcommand. Nothing heavy is imported here."""

from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress
from pathlib import Path

from fnnfast import __version__

METHODS = {
    "fnn": "FNNEmbedding",
    "mlp": "MLPEmbedding",
    "lstm": "LSTMEmbedding",
    "etd": "ETDEmbedding",
    "tica": "TICAEmbedding",
    "ica": "ICAEmbedding",
    "delay": "DelayEmbedding",
}
FILE_HELP = "delimited text (may be gzipped), .xlsx, .parquet, .npy, .npz, .mat, .h5, .wav or .edf"


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="fnnfast", description="Reconstruct attractors from time series.")
    parser.add_argument("--version", action="version", version=f"fnnfast {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, add_options in [
        ("demo", "reconstruct the Lorenz attractor from its x, and draw it", _demo),
        ("analyze", "write a report on each recording, and a table of them all", _analyze),
        ("embed", "reconstruct the attractor of a recording", _embed),
        ("dimension", "estimate a recording's delay and its dimensions", _dimension),
        ("compare", "score an embedding against the true states", _compare),
        ("info", "show versions, and which kernels will run", None),
    ]:
        command = commands.add_parser(name, help=summary, description=summary)
        if add_options:
            add_options(command)
        command.add_argument("--traceback", action="store_true", help="show errors in full")
    return parser


def _demo(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, default="fnnfast-demo.png", help="default: %(default)s")
    add("--samples", type=_positive, default=15_000, metavar="N", help="default: %(default)s")
    _training(parser)


def _analyze(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help=FILE_HELP)
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="made if it is missing")
    add("-j", "--jobs", type=_jobs, default=1, metavar="N", help="files at once; -1: one per core")
    add("--horizon", type=_positive, metavar="N", help="samples to forecast; default: one cycle")
    add("--flow", action="store_true", help="also fit a model that runs, for the Lyapunov spectrum")
    _reading(parser, "a name, or a position from 1; repeat for several (default: all but times)")
    _training(parser)


def _embed(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help=FILE_HELP)
    add("-o", "--output", type=Path, required=True, metavar="OUT", help=".csv, .csv.gz or .npy")
    _reading(parser)
    add("--all-columns", action="store_true", help="use every signal in the file, as of a field")
    add("--method", choices=METHODS, type=str.lower, help="default: fnn")
    add("--plot", type=Path, metavar="PNG", help="draw the series, attractor and unit variances")
    model = parser.add_mutually_exclusive_group()
    model.add_argument("--save-model", type=Path, metavar="M", help="keep the fitted model")
    model.add_argument("--model", type=Path, metavar="M", help="apply a saved model; do not fit")
    add("--units", type=_positive, metavar="N", help="latent units to fit")
    add("--window", type=_positive, metavar="N", help="taps in a window; each may average samples")
    add("--lag", type=_positive, metavar="N", help="make the taps single samples, N apart")
    add("--delay", type=_positive, metavar="N", help="of --method delay; default: estimated")
    add("--horizon", type=_positive, metavar="N", help="of the forecast; default: two delays")
    _training(parser)


def _dimension(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help=FILE_HELP)
    _reading(parser)
    add("--all-columns", action="store_true", help="use every signal in the file, as of a field")
    add("--delay", type=_positive, metavar="N", help="in samples; default: estimated")
    add("--max-dimension", type=_positive, default=10, metavar="N", help="default: %(default)s")
    add("--threshold", type=float, default=0.02, metavar="SHARE", help="default: %(default)s")
    add("--theiler", type=int, metavar="N", help="Theiler window; default: the delay")
    add("--plot", type=Path, metavar="PNG", help="draw the three curves")


def _compare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("truth", type=Path, metavar="TRUTH", help=FILE_HELP)
    add("embedding", type=Path, metavar="EMBEDDING", help="such as the output of embed")
    _reading(parser, "a column of TRUTH; repeat for several (default: all but times)")
    add(
        "--offset",
        type=int,
        metavar="N",
        help="the sample of TRUTH, from 0, where EMBEDDING starts",
    )
    add("--horizon", type=_positive, default=20, metavar="N", help="of simp; default: %(default)s")


def _reading(
    parser: ArgumentParser, column_help: str = "a name, or a position from 1; repeat for several"
) -> None:
    group = parser.add_argument_group("reading files")
    add = group.add_argument
    add("-c", "--column", action="append", default=[], metavar="NAME", help=column_help)
    add("--rate", type=_rate, metavar="HZ", help="samples a second; default: from the file's clock")
    add("--missing", action="append", default=[], metavar="CODE", help="marks a gap; repeatable")
    add("--skip", type=_count, metavar="N", help="rows at the top that are no samples")
    add("--decimal", choices=[".", ","], metavar="MARK", help="'.' or ','; default: detected")
    add("--transpose", action="store_true", help="each row of the file is a channel")
    add("--sheet", metavar="NAME", help="of an .xlsx file")
    add = group.add_mutually_exclusive_group().add_argument
    add("--clock", metavar="NAME", help="the column of times; default: detected")
    add("--no-clock", action="store_true", help="take the rows as evenly spaced, in their order")


def _training(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--steps", type=_positive, metavar="N", help="training steps of a network")
    add("--seed", type=int, metavar="N", help="default: 0")
    add("--device", help="such as cpu or cuda:1; default: a GPU if there is one")


def _rate(text: str) -> float:
    with suppress(ValueError):
        if 1e-30 < float(text) < 1e30:
            return float(text)
    raise ArgumentTypeError(f"{text!r} is not a positive number")


def _jobs(text: str) -> int:
    return -1 if text == "-1" else _positive(text)


def _count(text: str) -> int:
    return 0 if text == "0" else _positive(text)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)
