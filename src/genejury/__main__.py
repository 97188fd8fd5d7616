"""The entry point. It imports late, so that Ctrl-C in the first instant is quiet too."""

import gc
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main() -> None:
    # Imports make many objects and no garbage. Looking for it would slow a short command.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        from genejury.cli import app
    except KeyboardInterrupt:
        sys.exit(130)
    try:
        app.main()
    finally:
        gc.freeze()  # spares the collection at exit


if __name__ == "__main__":
    main()
