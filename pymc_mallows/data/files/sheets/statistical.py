"""From an SPSS or Stata file to a sheet, whose headings are the variables' labels."""

import io
from typing import NamedTuple

import pandas as pd

from pymc_mallows.data.files import words
from pymc_mallows.data.files.sheets.headings import check_width, coded_columns
from pymc_mallows.data.files.sheets.sheet import Sheet, make_sheet
from pymc_mallows.errors import RankingError

_SPSS_SIGNATURES = (b"$FL2", b"$FL3")
_STATA_SIGNATURE = b"<stata_dta>"  # older versions have none


class _Variables(NamedTuple):
    codes: pd.DataFrame
    labelled: pd.DataFrame  # the same, with each code's label where it has one
    labels: dict[str, str | None]


def is_statistical(file_name: str, content: bytes) -> bool:
    has_signature = content.startswith((*_SPSS_SIGNATURES, _STATA_SIGNATURE))
    return has_signature or file_name.lower().endswith(".dta")


def statistical_sheet(content: bytes, value_labels: bool) -> Sheet:
    """With ``value_labels``, a variable whose codes all have labels holds those labels."""
    try:
        is_spss = content.startswith(_SPSS_SIGNATURES)
        variables = _read_spss(content) if is_spss else _read_stata(content)
    except ImportError:
        raise RankingError(
            "Reading SPSS files needs pyreadstat. Install it: pip install 'pymc-mallows[spss]'"
        ) from None
    except Exception as error:  # a damaged file can fail anywhere in the parser
        raise RankingError(
            f"Cannot read the file as SPSS or Stata data ({error}). Save it again, or as CSV."
        ) from None
    body = variables.codes
    check_width(body.shape[1])
    names = [str(name) for name in body.columns]
    columns = coded_columns(names, [words.text_of(variables.labels.get(name)) for name in names])
    # The columns of a grid are on one scale, so they get labels together or not at all.
    grids = [column.question_code or name for name, column in zip(names, columns, strict=True)]
    negative_labels: set[str] = set()
    for _, grid in pd.Series(names).groupby(grids):
        labelled = variables.labelled[grid].astype(object)
        if value_labels and _are_names(body[grid], labelled):
            is_negative = body[grid].apply(pd.to_numeric, errors="coerce") < 0
            negative_labels.update(labelled.to_numpy()[is_negative.to_numpy()])
            body[grid.tolist()] = labelled
    body.index = pd.RangeIndex(1, len(body) + 1, name="row")
    return make_sheet(columns, body, notes={})._replace(negative_labels=frozenset(negative_labels))


def _are_names(codes: pd.DataFrame, labelled: pd.DataFrame) -> bool:
    """Whether the labels name things, and are not glosses on numbers such as "1st" or "Best"."""
    pairs = pd.DataFrame({"code": codes.stack(), "label": labelled.stack()})
    labels = pairs.dropna().drop_duplicates()["label"]
    return not labels.empty and all(isinstance(label, str) for label in labels)


def _read_spss(content: bytes) -> _Variables:
    codes = pd.read_spss(io.BytesIO(content), convert_categoricals=False)
    labelled = pd.read_spss(io.BytesIO(content))
    labels = codes.attrs["column_names_to_labels"]
    codes.attrs = labelled.attrs = {}  # pandas would copy them at every step
    return _Variables(codes=codes, labelled=labelled, labels=labels)


def _read_stata(content: bytes) -> _Variables:
    with pd.read_stata(io.BytesIO(content), iterator=True, convert_categoricals=False) as reader:
        codes = reader.read()
        labels = reader.variable_labels()
    return _Variables(codes=codes, labelled=pd.read_stata(io.BytesIO(content)), labels=labels)
