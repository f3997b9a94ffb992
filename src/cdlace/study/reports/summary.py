"""The report's opening, in plain words that are made from the verdicts and their evidence."""

from typing import Any

import pandas as pd

from cdlace.study.reports.verdicts import SCOPES

_PLACES = dict(zip(SCOPES, ("On the stand-in", "Across images"), strict=True))
_OUTCOMES = {"reproduced": "holds", "not reproduced": "fails", "inconclusive": "is undecided"}
_GROUPS = ("What holds", "What holds only in part", "What fails", "What is undecided", "Not tested")


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def _span(values: pd.Series, unit: str) -> str:
    ends = dict.fromkeys(
        f"{round(v, 2) + 0:.2f}".replace("-", "−") for v in (min(values), max(values))
    )
    return " to ".join(ends) + {"dB": " dB", "%": "%"}.get(unit, "")


def _sentence(place: str, findings: pd.DataFrame) -> str:
    groups = findings.groupby("verdict", sort=False)["condition"]
    parts = [
        _OUTCOMES[verdict] + (f" at {_listed(list(conditions))}" if len(groups) > 1 else "")
        for verdict, conditions in groups
    ]
    measured = _span(findings["measured_mean"], findings["unit"].iloc[0])
    return f"{place} it {'; it '.join(parts)} ({measured})."


def _group(claim: Any) -> str:
    verdicts = {getattr(claim, scope) for scope in SCOPES}
    if verdicts == {"reproduced"}:
        return _GROUPS[0]
    if verdicts & {"reproduced", "partly reproduced"}:
        return _GROUPS[1]
    return _GROUPS[2 if "not reproduced" in verdicts else 3 if "inconclusive" in verdicts else 4]


def summarise(claims: pd.DataFrame, evidence: pd.DataFrame) -> dict[str, Any]:
    """An opening sentence, and each claim with its findings under a heading for its outcome."""
    tested = claims[claims[SCOPES[0]] != "untested"]
    counts = [(tested[scope] == "reproduced").sum() for scope in SCOPES]
    images = evidence.loc[evidence["scope"] == SCOPES[1], "n"].max()
    opening = (
        f"We test {len(tested)} of the two papers' {len(claims)} claims. Of those, {counts[0]} "
        f"hold in full on the images that stand in for the papers' own, and {counts[1]} across "
        f"{images} images that neither training nor tuning saw."
    )
    groups: dict[str, list[tuple[str, str]]] = {heading: [] for heading in _GROUPS}
    for claim in claims.itertuples():
        found = evidence[evidence["id"] == claim.id]
        notes = [_sentence(_PLACES[s], rows) for s, rows in found.groupby("scope", sort=False)]
        if (values := found["published"].dropna()).any():
            notes.append(f"Published: {_span(values, found['unit'].iloc[0])}.")
        groups[_group(claim)].append((claim.claim, " ".join(notes) or f"{claim.quantity}."))
    return {"opening": opening, "groups": {heading: c for heading, c in groups.items() if c}}
