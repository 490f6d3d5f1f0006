"""The peers of a review, as their users would run them."""

import json
import sys

CONTROLS = ["income", "debt_ratio", "loan_to_value", "months", "grade", "region", "insured", "self_employed"]


def logit(path):
    import numpy as np
    import pandas as pd
    import statsmodels.formula.api as smf

    fit = smf.logit(f"approved ~ C(sex, Treatment('male')) + {' + '.join(CONTROLS)}", pd.read_parquet(path)).fit(disp=0)
    return float(np.exp(fit.params.iloc[1]))


def least_squares(path):
    import numpy as np
    import pandas as pd
    import statsmodels.formula.api as smf

    formula = f"np.log(price) ~ C(sex, Treatment('male')) + {' + '.join(CONTROLS)}"
    return float(np.expm1(smf.ols(formula, pd.read_parquet(path)).fit(cov_type="HC3").params.iloc[1]))


def bias_scan(frame, features, label):
    """One direction, at its defaults. It needs categories, so numbers are cut at their deciles."""
    import pandas as pd
    from aif360.detectors.mdss_detector import bias_scan

    columns = {
        name: pd.qcut(frame[name], 10, duplicates="drop") if frame[name].dtype.kind in "if" else frame[name]
        for name in features
    }
    return bias_scan(pd.DataFrame(columns).astype(str).fillna("blank"), label, frame["score"], favorable_value=1)


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
