"""Who was analysed, and how good their data are."""

import pandas as pd

from analysis.pipeline import Results
from analysis.report.document import Block, Section, Sheet

_MAX_UNFOLDED_PARTICIPANTS = 8  # a longer table of the flagged starts closed
_FLAGS_CAPTION = (
    "The flagged; the CSV has everyone. Flags: over 10% missed; accuracy not above chance (one-sided binomial test); "
    "one side over 15 points above its share of the offers; 1% of onsets over 8.3 ms off."
)


def quality_section(results: Results) -> Section:
    """Build the section on who is flagged, who is left out, and whether the exclusions change the ranking."""
    blocks: list[Block] = [*results.dataset.notes, *_flag_blocks(results.quality), _left_out_sheet(results)]
    if results.excluded:
        blocks += _ranking_with_everyone(results)
    return Section("Data quality", blocks)


def _flag_blocks(quality: pd.DataFrame) -> list[Block]:
    """A count of each flag in the table from `quality_table`, and that table, of which the page shows the flagged."""
    quality = quality.dropna(axis=1, how="all")
    flagged = quality[quality["flags"] != ""]
    if flagged.empty:
        sheet = Sheet("quality", quality, "Each participant's measures.", shown=False)
        return ["No participant is flagged.", sheet]
    counts = quality["flags"].str.split(", ").explode().value_counts().drop("", errors="ignore")
    summary = ", ".join(f"{flag} ({count})" for flag, count in counts.items())
    flagged_first = quality.sort_values("flags", key=lambda flags: flags == "", kind="stable")
    is_long = len(flagged) > _MAX_UNFOLDED_PARTICIPANTS
    return [
        f"Flagged: {summary}. A flag excludes no one.",
        Sheet("quality", flagged_first, _FLAGS_CAPTION, folded=is_long, excerpt=flagged),
    ]


def _left_out_sheet(results: Results) -> Sheet:
    """Each participant who could not be fitted or was excluded, with the reason."""
    reasons = {name: f"unusable: {reason}" for name, reason in results.fitted.unusable.items()}
    reasons |= {name: f"excluded {reason}" for name, reason in results.excluded.items()}
    table = pd.DataFrame(reasons.items(), columns=["participant", "reason"])
    return Sheet("exclusions", table, "Left out of the other sections.")


def _ranking_with_everyone(results: Results) -> list[Block]:
    """The winner if nobody were excluded, and that ranking beside the one after the exclusions."""
    included = results.comparison
    everyone = results.comparison_of_everyone
    gap_heading = "Δ evidence, everyone" if everyone.criterion == "evidence" else "ΔBIC, everyone"
    headings = {everyone.gap: gap_heading, "protected_exceedance": "protected, everyone"}
    of_included = included.ranking[["model", included.gap, "protected_exceedance"]]
    of_everyone = everyone.ranking[["model", *headings]].rename(columns=headings)
    both = of_included.merge(of_everyone, on="model")
    return [
        f"With everyone included, the best-ranked model is {everyone.winner}.",
        Sheet("ranking_with_and_without", both, "The ranking after the exclusions, and with everyone."),
    ]
