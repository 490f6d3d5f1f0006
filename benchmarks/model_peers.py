"""What a user would write in place of `fairctl train`. Run as `python model_peers.py NAME TABLE LABEL POSITIVE...`."""

import json
import sys


def _rows(path, label, positive, dropped):
    import pandas as pd

    frame = pd.read_parquet(path)
    labels = frame.pop(label).astype(str) == positive
    frame = frame.drop(columns=list(dropped))
    return frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category")), labels


def lightgbm(path, label, positive, *dropped):
    from lightgbm import LGBMClassifier

    model = LGBMClassifier(verbose=-1).fit(*_rows(path, label, positive, dropped))
    model.booster_.save_model("lightgbm.txt")
    return model.booster_.num_trees()


def ebm(path, label, positive, *dropped):
    from interpret.glassbox import ExplainableBoostingClassifier

    return len(ExplainableBoostingClassifier(interactions=0).fit(*_rows(path, label, positive, dropped)).term_names_)


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
