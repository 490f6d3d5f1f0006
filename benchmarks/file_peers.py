"""What the jobs on files are timed beside. `python file_peers.py NAME ARGUMENT...` runs one as a whole process."""

import sys


def pandas_columns(path, columns):
    import pandas as pd

    print(len(pd.read_csv(path, usecols=columns.split(","))))


def polars_csv_copy(path, output):
    import polars as pl

    pl.scan_csv(path).with_columns(new=pl.col("score") * 0.5).sink_csv(output)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
