"""The variables of configurations."""

import pandas as pd

from nasnoise_bench.formats.results.fields import labels
from nasnoise_bench.formats.results.results import Results

VARIABLE_PREFIX = "param_"


def variables_of(settings: pd.DataFrame) -> pd.DataFrame:
    """Builds `Results.variables` from `settings`, which is indexed by configuration."""
    columns = {name: _categorical(labels(settings[name])) for name in settings}
    return pd.DataFrame(columns, index=pd.Index(settings.index.astype(str), name="config"))


def with_variables(results: Results) -> pd.DataFrame:
    """The runs, with a column param_NAME for each variable."""
    if results.variables is None:
        return results.frame
    return results.frame.join(results.variables.add_prefix(VARIABLE_PREFIX), on="config")


def _categorical(texts: pd.Series) -> pd.Categorical:
    values = pd.Series(texts.unique()).astype(str)
    number = pd.to_numeric(values.str.replace(",", "."), errors="coerce")
    order = pd.DataFrame({"number": number, "text": values}).sort_values(["number", "text"])
    return pd.Categorical(texts.astype(str), categories=order["text"].tolist())
