"""Makes data/fashion-mnist-subset from data/fashion-mnist: the first images of each class."""

import gzip
import struct
from collections import Counter
from pathlib import Path

DATA = Path(__file__).resolve().parent.parent / "data"
PER_CLASS = {"train": 1000, "t10k": 200}


def read_idx(name: str) -> tuple[bytes, list[bytes]]:
    """The header and the records of an IDX file of bytes."""
    content = gzip.decompress((DATA / "fashion-mnist" / name).read_bytes())
    start = 4 + 4 * content[3]
    (count,) = struct.unpack_from(">I", content, 4)
    size = (len(content) - start) // count
    return content[:start], [content[at : at + size] for at in range(start, len(content), size)]


def first_of_each_class(labels: list[bytes], limit: int) -> list[int]:
    seen: Counter[bytes] = Counter()
    kept = []
    for index, label in enumerate(labels):
        seen[label] += 1
        if seen[label] <= limit:
            kept.append(index)
    return kept


def main() -> None:
    subset = DATA / "fashion-mnist-subset"
    subset.mkdir(exist_ok=True)
    for split, limit in PER_CLASS.items():
        images, labels = f"{split}-images-idx3-ubyte.gz", f"{split}-labels-idx1-ubyte.gz"
        kept = first_of_each_class(read_idx(labels)[1], limit)
        for name in (images, labels):
            header, records = read_idx(name)
            header = header[:4] + struct.pack(">I", len(kept)) + header[8:]
            content = header + b"".join(records[index] for index in kept)
            (subset / name).write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    main()
