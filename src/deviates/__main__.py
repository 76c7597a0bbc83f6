"""`python -m deviates` is the `deviates` command."""

from deviates.cli import main

if __name__ == "__main__":
    main()
