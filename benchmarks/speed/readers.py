"""Reading a CSV file, beside bare table readers that check nothing and return no matrix."""

from pathlib import Path
from tempfile import TemporaryDirectory

from .timing import best_run


def readers(data):
    from .. import reading  # needs polars

    values = data.X.astype(float).round(4)
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "matrix.csv")
        for layout in (values.T, "gene", "sample"), (values, "sample", "gene"):
            reading.write(path, *layout)
            seconds = {
                name: best_run(lambda name=name: reading.measure(name, path), 2, most=2)[0]
                for name in reading.READERS
            }
            ours, peer = seconds.pop("genejury"), min(seconds, key=seconds.get)
            yield {
                "file": f"{layout[1]}s in rows",
                "data": data.name,
                "genejury s": ours,
                "fastest peer": peer,
                "peer s": seconds[peer],
                "times faster": seconds[peer] / ours,
            }
