"""Build and test this checkout with the lowest version of everything that pyproject.toml allows.

python scripts/floors.py [--venv FOLDER] [pytest's arguments]
"""

import argparse
import subprocess
import tempfile
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def lowest_versions() -> list[str]:
    """A pin for each requirement of the build, the package and its file formats."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    project = settings["project"]
    requirements = [
        *settings["build-system"]["requires"],
        *project["dependencies"],
        *project["optional-dependencies"]["formats"],
    ]
    if open_ended := [requirement for requirement in requirements if ">=" not in requirement]:
        raise SystemExit(f"pyproject.toml gives no lowest version for {', '.join(open_ended)}")
    return [requirement.replace(">=", "==") for requirement in requirements]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--venv", type=Path, help="keep the environment here, for the next run")
    options, for_pytest = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.venv or Path(scratch)).resolve()
        python = folder / "bin" / "python"
        if not python.exists():
            venv.create(folder, with_pip=True)
        install = [python, "-m", "pip", "install", "--quiet", *lowest_versions()]
        subprocess.run(install, check=True)
        subprocess.run([*install, "--no-build-isolation", f"{ROOT}[test]"], check=True)
        return subprocess.run([python, "-m", "pytest", *for_pytest], cwd=ROOT).returncode


if __name__ == "__main__":
    raise SystemExit(main())
