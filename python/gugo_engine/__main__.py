"""`python -m gugo_engine` is the `gugo` command."""

from .cli import main

if __name__ == "__main__":
    main()
