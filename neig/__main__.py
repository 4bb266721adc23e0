"""`python -m neig` runs the command."""

from neig.cli import main

if __name__ == "__main__":
    main()
