"""``python -m fnnfast`` is the ``fnnfast`` command."""

from fnnfast.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
