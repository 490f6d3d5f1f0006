"""CSV is read block by block. No result, and no refusal, depends on where the blocks end."""

import csv
import gzip
import io
import os
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fairctl
from fairctl.base import limits, memory
from fairctl.base.notes import Notes
from fairctl.tables.columns.numbers import numbers
from fairctl.tables.io import delimited, pipe
from fairctl.tables.io.source import open_table
from fairctl.tables.sampling import RowSample

CELLS = st.text(' ,;"\n\rab5é\ufeff', max_size=5)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 256)


def opened(tmp_path, content, *wanted, **options):
    (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return open_table(fairctl.Source(tmp_path / "t.csv", **options), wanted, Notes())


def cells(table):
    return [[cell or "" for cell in row.values()] for row in table.arrow().to_pylist()]


def long_file(odd, *, end="\n", usual="{k},F,0.5"):
    """Row 201 of 300 is the odd one."""
    rows = [usual.format(k=k) for k in range(300)]
    return end.join(["id,sex,score", *rows[:200], odd, *rows[201:], ""])


@settings(max_examples=150)
@given(
    st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=12),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", ",", ",,"]),
    st.integers(8, 90),
    st.randoms(use_true_random=False),
)
def test_any_quoting_in_any_blocks_gives_the_cells(tmp_path, monkeypatch, rows, end, spare, size, random):
    def written(cell):
        if not {*",\r\n"} & {*cell} and not cell.lstrip(" ").startswith('"') and random.random() < 0.7:
            return cell
        return " " * random.choice([0, 0, 2]) + '"' + cell.replace('"', '""') + '"' + " " * random.choice([0, 0, 1])

    rows = [[a, f"{k}x", b, c] for k, (a, b, c) in enumerate(rows)]
    lines = [",".join(map(written, row)) + spare + end + random.choice(["", "", end, " " + end]) for row in rows]
    monkeypatch.setattr(delimited, "BLOCK_BYTES", size)
    content = "p,q,r,s" + end + "".join(lines)
    table = opened(tmp_path, content, "p", "q", "r", "s", encoding="utf-8")
    assert cells(table) == rows
    assert [cell or "" for cell in table.column("r").to_pylist()] == [row[2] for row in rows]
    for batch in table.batches():
        if (records := batch.verbatim(",")) is not None:
            assert list(csv.reader(records.to_pylist(), strict=True)) == cells(batch)


@pytest.mark.parametrize(
    ("odd", "words"),
    [
        ("200,F", r"row 201 \(line 202\) has 2 cells"),
        ("200,F,0,5", r"row 201 \(line 202\) has 4 cells"),
        ('200,"F,0.5', r"row 201 \(line 202\): a quote"),
        ('200,"F"x,0.5', r"row 201 \(line 202\): a quote"),
        ("200,F,high", r"row 201 \(line 202\), column 'score': 'high'"),
        ("id,sex,score", r"row 201 \(line 202\), column 'score'"),
        ("200,F,50%", "% sign"),
        ('200,F,"0,5"', "not a number|decimal mark"),
        ("200,F,0.5\0", "zero bytes"),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_late_fault_is_named_whether_rows_are_held_or_streamed(tmp_path, small_blocks, odd, words, end):
    with pytest.raises(fairctl.InputError, match=words):
        numbers(opened(tmp_path, long_file(odd, end=end), "score"), "score")
    with pytest.raises(fairctl.InputError, match=words):
        for batch in opened(tmp_path, long_file(odd, end=end), "score").batches():
            numbers(batch, "score")


@pytest.mark.parametrize(
    ("early", "late"),
    [("5%", "0.05"), ("$5", "€5"), ("35", "N"), ("yes", "$2"), ("0.5", '"0,5"'), ("1.234", '"1,5"'), ('"1,5"', "2.25")],
)
def test_batches_must_agree_as_rows_must(tmp_path, early, late):
    table = opened(tmp_path, "x,y\n" + f"{early},a\n" * 300 + f"{late},a\n" * 300, "x")
    numbers(table.take(np.arange(300)), "x")
    with pytest.raises(fairctl.InputError, match=r"one way|one currency"):
        numbers(table.take(np.arange(300, 600)), "x")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_first_accent_may_come_late(tmp_path, small_blocks, encoding, pack):
    table = opened(tmp_path, pack(long_file("200,Zoë,0.5").encode(encoding)), "sex")
    assert table.column("sex").to_pylist() == ["F"] * 200 + ["Zoë"] + ["F"] * 99


def test_late_values_in_spare_cells_are_never_dropped(tmp_path, small_blocks):
    with pytest.raises(fairctl.InputError, match=r"row 201 .* 4 cells"):
        opened(tmp_path, long_file("200,F,0,5", usual="{k},F,0.5,"), "score").column("score")
    with pytest.raises(fairctl.InputError, match=r"row 201 .* has no name"):
        opened(tmp_path, long_file("200,F,0,5", usual="{k},F,0.5,").replace("score", "score,"), "score").arrow()
    mixed = opened(tmp_path, long_file("200,F,0.25", usual="{k},F,0.5,"), "score")
    assert numbers(mixed, "score").tolist() == [0.5] * 200 + [0.25] + [0.5] * 99


def test_a_totals_row_ends_a_long_file(tmp_path, small_blocks):
    with pytest.raises(fairctl.InputError, match=r"row 301 .* row of totals"):
        list(opened(tmp_path, long_file("200,F,0.5") + "Total,,150\n", "score").batches())


def test_only_the_columns_in_use_are_held_and_they_take_one_pass(tmp_path, small_blocks, monkeypatch):
    table = opened(tmp_path, long_file("200,M,0.5"), "sex", "score")
    assert table.known_rows is None
    table.column("sex")
    monkeypatch.setattr(fairctl.Source, "open", None)
    assert table.rows == len(table.column("score")) == 300
    with pytest.raises(TypeError):
        table.column("id")


def test_a_file_that_changes_between_passes_is_refused(tmp_path, small_blocks):
    table = opened(tmp_path, long_file("200,M,0.5"), "score")
    table.column("score")
    (tmp_path / "t.csv").write_text(long_file("200,M,0.75"))
    with pytest.raises(fairctl.InputError, match="changed while"):
        table.column("sex")


def test_sizes_are_refused_before_memory_runs_out(tmp_path, small_blocks, monkeypatch):
    monkeypatch.setattr(limits, "ROW_BYTES", 500)
    with pytest.raises(fairctl.InputError, match=r"row 201 .* limit"):
        opened(tmp_path, long_file("200,F," + "1" * 2000), "score").arrow()
    monkeypatch.setattr(memory, "_most_bytes", lambda: 1500)
    # The estimate stops the pass long before it reaches the faulty row.
    with pytest.raises(fairctl.InputError, match="GB of memory"):
        opened(tmp_path, long_file("200,F"), "score").column("id")


@pytest.mark.parametrize("output", ["out.csv", "out.tsv", "out.csv.gz", "out.parquet"])
@pytest.mark.parametrize("untidy", [lambda text: text, lambda text: text.replace("\n", ",\r\n \r\n")])
def test_rows_out_do_not_depend_on_blocks_or_threads(tmp_path, monkeypatch, scored, output, untidy):
    rows = scored.head(400).with_columns(note=pl.lit('a, "b"'))
    fitted = fairctl.mitigate(rows, sensitive="sex")
    (tmp_path / "in.csv").write_bytes(untidy(rows.write_csv()).encode())
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 4000)
    for threads in (1, 3):
        done = fairctl.mitigate(tmp_path / "in.csv", transport=fitted.fitted, output=tmp_path / output, threads=threads)
        assert done.table()["fair_score"].equals(fitted.table()["fair_score"])
        assert done.table().cast(rows.schema).drop("fair_score").equals(rows)


def test_a_pipe_keeps_only_what_may_be_read_again(monkeypatch):
    monkeypatch.setattr(pipe, "IN_MEMORY", 10_000)
    content = os.urandom(100_000)
    kept, passing = pipe.Pipe(io.BytesIO(content), "p"), pipe.Pipe(io.BytesIO(content), "p")
    assert kept.reader().read() == kept.reader().read() == content
    assert passing.reader().read(100) == content[:100] and passing.reader(last=True).read() == content
    assert passing.length() <= 20_000


def test_a_long_pipe_through_the_real_program(sh, scored):
    fitted = fairctl.mitigate(scored, sensitive="sex", save="t.json").table()["fair_score"]
    copies = pipe.IN_MEMORY * 3 // 2 // (500 * scored.height)
    pl.concat([scored.with_columns(filler=pl.lit("x" * 440))] * copies).write_csv("big.csv")
    sh("cat big.csv | fairctl mitigate --transport t.json --label label --weight weight > out.csv")
    assert pl.read_csv("out.csv")["fair_score"].equals(pl.concat([fitted] * copies))
    done = sh("(cat big.csv; echo 1,F) | fairctl mitigate --transport t.json", 2)
    assert f"row {copies * scored.height + 1} " in done.err and not done.stdout
    Path("big.csv").unlink()


def test_a_sample_of_a_stream_is_the_same_in_any_batches(tmp_path, monkeypatch):
    def sampled(size):
        monkeypatch.setattr(delimited, "BLOCK_BYTES", size)
        table = opened(tmp_path, "k,y\n" + "".join(f"{k},{k % 2}\n" for k in range(5000)), "k")
        sample = RowSample(table, 400, ["k"])
        for batch in table.batches():
            rows = sample.candidates(batch)
            sample.keep(batch, rows, [numbers(batch, "y")[rows]])
        kept, (parity,) = sample.result()
        assert sample.offered == 5000 and (numbers(kept, "k") % 2 == parity).all()
        assert f"row {kept.positions[7] + 1} " in str(kept.error("k", 7, "odd"))
        return numbers(kept, "k")

    whole = sampled(1 << 20)
    assert len(whole) == 400 and abs(whole.mean() - 2500) < 250 and (sampled(700) == whole).all()


def test_released_columns_are_freed_and_can_be_read_again(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 20)
    table = opened(tmp_path, long_file("200,M,0.25"), "score")
    first = table.column("score")
    table.take(np.arange(5)).release()
    assert table.column("score") is not first and numbers(table, "score")[200] == 0.25
