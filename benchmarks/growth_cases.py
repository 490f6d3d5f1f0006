"""What the job `growth` times: each way to use a command, plain and then with each option that changes its work."""

from typing import NamedTuple


class Mode(NamedTuple):
    name: str
    command: str
    variations: tuple[str, ...] = ()
    """Each is added to the command, and replaces any option of the same name. A table replaces the table."""
    every_pair: bool = False
    """Whether it compares all pairs of rows, as asked. It then runs on a tenth of the rows, and is not marked."""


FEATURES = "--features age,income,debt,tenure,occupation,product,channel"
GROUPS = "--sensitive sex,ethnicity"
INFERRED = "--membership race=p_white,p_black,p_hispanic,+other"
JOINED = "--join survey.parquet --id id --sensitive religion"
RISK = "--label default --favourable low"
PRICE = "--score premium --label loss --exposure exposure --favourable low"
WEIGHTED = ("--weight weight", "--count people")
SOME_ROWS = "--where channel=broker,online --where age>=25"

SAVED = {
    "model.json": f"train book.parquet {RISK} {GROUPS} {FEATURES} -o model.json",
    "tariff.json": f"train book.parquet --label claims --family poisson --exposure exposure {FEATURES} -o tariff.json",
    "map.json": f"mitigate book.parquet {GROUPS} --save map.json -o out.parquet",
    "cuts.json": f"mitigate book.parquet --method thresholds --constraint parity {RISK} --sensitive sex"
    " --approve 0.7 --tolerance 0.05 --save cuts.json -o out.parquet",
    "points.json": f"mitigate book.parquet --method adjust {GROUPS} {FEATURES} --save points.json -o out.parquet",
    "audit.json": f"audit later.parquet {GROUPS} {RISK} -o audit.json",
}
"""The files that cases read, and the commands that make them."""

MODES = [
    Mode(
        "train",
        f"train book.parquet {RISK} {GROUPS} {FEATURES} -o out.json",
        (
            "--weight weight --table out.csv",
            "--count people --strength 10",
            "--strength 0 --shape linear",
            "--max-auc-loss 0.01",
            "--epsilon 0.3",
            "--epsilon 0.3 --constraint equalized-odds",
            "--use-sensitive --delta 2",
            "--discrimination-free",
            "--interactions 2",
            "--target later.parquet",
            "--target later.parquet --method ifda",
            "--features age,income,postcode,branch --categorical postcode",
            f"{JOINED} {SOME_ROWS}",
        ),
    ),
    Mode(
        "train amounts",
        f"train book.parquet --label claims --family poisson --exposure exposure {FEATURES} -o out.json",
        ("--label loss --family tweedie --power 1.6", "--label premium --family gamma", "--max-gini-loss 0.01"),
    ),
    Mode("train wide", "train wide.parquet --label label --ignore x0 -o out.json"),
    Mode("finetune", "finetune later.parquet --model model.json -o out.json", ("--weight weight --strength 5",)),
    Mode(
        "predict",
        "predict book.parquet --model model.json --as new -o out.parquet",
        ("--threshold 0.2", "--approve 0.7 --weight weight", "--model tariff.json", "book.csv -o -", "-o out.csv.gz"),
    ),
    Mode(
        "transport",
        f"mitigate book.parquet {GROUPS} -o out.parquet",
        (
            *WEIGHTED,
            f"{RISK} --approve 0.7",
            PRICE,
            "--sensitive sex,branch --min-cell 20 --save out.json",
            "--sensitive sex,age:25:45:65 --stages",
            "--score decile --ties split --id id",
            "--scheme marginal",
            "--within product,channel",
            "--max-change 0.1 --epsilon 0.3",
            "--level-up --favourable low",
            "--target-unfairness 0.02",
            "--target-unfairness 0.02 --scheme marginal",
            "--calibration later.parquet",
            f"{JOINED} {SOME_ROWS}",
            "book.csv -o out.csv",
        ),
    ),
    Mode(
        "thresholds",
        f"mitigate book.parquet --method thresholds --constraint parity {RISK} --sensitive sex --approve 0.7"
        " --tolerance 0.05 -o out.parquet",
        (
            "--constraint equal-opportunity --weight weight",
            "--sensitive sex,ethnicity --id id --tolerance 0.01",
            "--constraint equalized-odds --sensitive ethnicity --id id --tolerance 0.01",
        ),
    ),
    Mode(
        "adjust",
        f"mitigate book.parquet --method adjust {GROUPS} {FEATURES} -o out.parquet",
        (
            f"{PRICE} --max-change 0.1 --table out.csv",
            f"--constraint equalized-odds {RISK}",
            f"--sensitive sex {INFERRED}",
            "--target-unfairness 0.02",
            "--strength 1",
            "--within product",
        ),
    ),
    Mode("smooth", f"mitigate book.parquet --method smooth {FEATURES} -o out.parquet", ("--weight weight",)),
    Mode(
        "saved repair",
        "mitigate later.parquet --transport map.json -o out.parquet",
        ("--transport cuts.json", "--transport points.json"),
    ),
    Mode(
        "audit",
        f"audit book.parquet {GROUPS} {RISK} --threshold 0.2",
        (
            *WEIGHTED,
            "book.csv",
            "book.csv.gz",
            "european.csv --delimiter ; --decimal , --encoding cp1252",
            "parts",
            "--score old_score,score --detail",
            "--sensitive sex,branch --format json",
            "--sensitive sex,ethnicity,age:25:45:65 --intersections --min impact_ratio=0.8 --format junit",
            "--reference sex=male --min-share 0.02 --max w1=0.05 --confident --format markdown",
            "--ll144",
            INFERRED,
            "--by product",
            "--by opened:month",
            "--by branch",
            "--control income,debt,product",
            "--control income,branch --weight weight",
            "--transport map.json",
            f"{JOINED} {SOME_ROWS}",
            FEATURES,
            f"{FEATURES} --baseline old_score --min-similarity 0.2 --worst-pairs out.csv",
            "--model model.json --score score",
        ),
    ),
    Mode(
        "audit decisions",
        f"audit book.parquet {GROUPS} {RISK}",
        ("--approve 0.7", "--against audit.json", "--score grade --selected D,E"),
    ),
    Mode(
        "audit amounts",
        f"audit book.parquet {GROUPS} {PRICE}",
        ("--family tweedie --power 1.6", "--control age,income,product", "--by opened:quarter", INFERRED),
    ),
    Mode("audit wide", "audit wide.parquet --score x0 --features all --label label --threshold 0"),
    Mode(
        "explain",
        f"explain book.parquet {GROUPS} {RISK} {FEATURES} --threshold 0.2",
        (*WEIGHTED, INFERRED, "--features age,income,postcode,branch --categorical postcode --min-rows 200 --detail"),
    ),
    Mode("explain a model", "explain book.parquet --model model.json --score score"),
    Mode("explain amounts", f"explain book.parquet {GROUPS} {PRICE} {FEATURES}"),
    Mode(
        "search",
        f"search book.parquet --sensitive sex {RISK} {FEATURES} --approve 0.7 -o out.json",
        (
            f"{GROUPS} --min impact_ratio=0.9 --holdout later.parquet --save kept.json",
            "--constraint equal-opportunity --max-auc-loss 0.02 --weight weight",
            f"{INFERRED} --max-change 0.2",
            "--strength 1",
        ),
    ),
    Mode("search amounts", f"search book.parquet --sensitive sex {PRICE} {FEATURES} --max-gini-loss 0.02 -o out.json"),
    Mode(
        "report",
        f"report book.parquet {GROUPS} {RISK} --threshold 0.2 -o out.html",
        (
            "--weight weight --epsilon 0.5",
            "--model model.json --score score",
            "--transport map.json --ll144",
            "--by opened:quarter --control income,product",
            INFERRED,
            "--figures figures --figure-format png",
        ),
    ),
    Mode("report amounts", f"report book.parquet {GROUPS} {PRICE} -o out.html"),
    Mode("report saved", "report audit.json -o out.html"),
    Mode("compare", f"compare book.parquet {RISK} {GROUPS} {FEATURES} --folds 2"),
    Mode("compare shifted", f"compare book.parquet {RISK} {FEATURES} --target later.parquet"),
    Mode("sql", "sql map.json", ("--dialect postgres --knots knots.csv", "model.json", "points.json", "cuts.json")),
    Mode(
        "train by pairs",
        f"train book.parquet {RISK} {FEATURES} --exact -o out.json",
        ("--paper --label half --strength 0.0001",),
        every_pair=True,
    ),
    Mode("audit by pairs", f"audit book.parquet {RISK} {FEATURES} --exact", every_pair=True),
]

SAME_WORK = """--allow-inconclusive --bounds --debug --expect-rows --fold-column --keep-case --policy --positive --quiet
--seed --show-small --task --tau --text --threads --title --unknown"""
"""The options that no case needs: they name or judge things, and leave the amount of work as it is."""
