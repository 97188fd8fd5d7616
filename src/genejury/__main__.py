"""The entry point. It imports late, so that Ctrl-C in the first instant is quiet too."""

import sys


def main() -> None:
    try:
        from genejury.cli import app
    except KeyboardInterrupt:
        sys.exit(130)
    app.main()


if __name__ == "__main__":
    main()
