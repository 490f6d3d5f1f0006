"""Synthetic tables for the benchmarks, written once into a scratch folder."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

SAMPLES = Path(__file__).parent.parent / "sample_data"
PIECE = 1_000_000


def _write(path: Path, rows: int, piece) -> str:
    if not path.exists():
        rng = np.random.default_rng(list(path.stem.encode()))
        pieces = (pa.table(piece(rng, start, min(PIECE, rows - start))) for start in range(0, rows, PIECE))
        first, partial = next(pieces), path.with_suffix(".partial")
        writer = pq.ParquetWriter if path.suffix == ".parquet" else pyarrow.csv.CSVWriter
        with writer(partial, first.schema) as file:
            file.write_table(first)
            for table in pieces:
                file.write_table(table)
        partial.rename(path)
    return str(path)


def scored(folder: Path, rows: int, *, suffix="parquet", regions=5, decimals=None, name="scored") -> str:
    """Five columns: id, sex, region, label and score."""

    def piece(rng, start, size):
        sex, region = rng.integers(2, size=size), rng.integers(regions, size=size)
        score = 1 / (1 + np.exp(-(rng.normal(size=size) + 0.6 * sex + 0.8 * region / regions - 1)))
        return {
            "id": np.arange(start, start + size),
            "sex": pa.array(["female", "male"]).take(sex),
            "region": pa.array([f"region {k}" for k in range(regions)]).take(region),
            "label": (rng.random(size) < score).astype(np.int64),
            "score": score if decimals is None else score.round(decimals),
        }

    return _write(folder / f"{name}-{rows}-{regions}-{decimals}.{suffix}", rows, piece)


def features(folder: Path, rows: int, columns: int) -> str:
    """Correlated numbers, and a label that follows them."""
    mixing = np.random.default_rng(0).normal(size=(8, columns))

    def piece(rng, start, size):
        factors = rng.normal(size=(size, 8))
        values = factors @ mixing + rng.normal(size=(size, columns))
        label = rng.random(size) < 1 / (1 + np.exp(-factors[:, :3].sum(axis=1)))
        return {**{f"x{k}": values[:, k] for k in range(columns)}, "label": label.astype(np.int64)}

    return _write(folder / f"features-{rows}-{columns}.parquet", rows, piece)
