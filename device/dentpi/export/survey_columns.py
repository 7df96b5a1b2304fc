"""A survey's tables, column by column. This is also its data dictionary."""

_NOT_LOOKED = "; empty if not looked at"
_WHO = {
    "site": "The station's site",
    "code": "The person's code. Text that starts with = + - or @ has an apostrophe before it",
}
_EXAM = {"exam_id": "The exam's id", "simulated": "1 if the exam was made with simulated devices"}

TABLES = {
    "people.csv": _WHO
    | {"status": "examined; missing (on the roster only); not on roster; or doubled (one row for each exam)"}
    | _EXAM
    | {
        "date": "When the exam was begun, in UTC; empty if the station's clock was not synchronised",
        "incomplete": "1 if the operator did not finish the exam",
        "gums": "The worst grade: severe (MGI 3-4), mild (1-2) or healthy (0). Cannot judge, in place of "
        "healthy, unless most front teeth seen were judged" + _NOT_LOOKED,
        "gums_judged": "Teeth with a gum grade",
        "gums_inflamed": "Teeth graded mild or severe",
        "gums_cannot_judge": "Numbered teeth with no gum grade",
        "white_spots": "marked, none seen or cannot judge, by the same rule as gums" + _NOT_LOOKED,
        "probe": "The first of these that any tooth has: caries, rise, cannot judge, stained, no rise, sound"
        + _NOT_LOOKED,
        "teeth_probed": "Teeth with a probe reading",
        "teeth_caries": "Teeth with a caries verdict",
        "teeth_probe_cannot_judge": "Probed teeth whose worst result is cannot judge",
        "gum_model": "Name, hash and evidence of the model that graded the gums",
        "lesion_model": "The same, of the model that marked white spots",
        "rules": "Name, hash and evidence of the caries rules",
        "photo": "The unmarked photo, in the media folder",
    },
    "teeth.csv": _WHO
    | _EXAM
    | {
        "tooth": "FDI number",
        "mark": "missing, filled or crowned, as the operator marked it; such a tooth has no probe result",
        "gum": "severe, mild, healthy or cannot judge" + _NOT_LOOKED,
        "gum_uncertain": "1 if the grade was near a threshold",
        "operator_gum": "The operator's own grade",
        "white_spot": "marked, none seen or cannot judge" + _NOT_LOOKED,
        "white_spot_fraction": "Marked area, as a fraction of the tooth",
        "probe": "The worst surface, in the order of people.csv" + _NOT_LOOKED,
        "surfaces": "Each probed surface, with its result",
    },
    "codes.csv": _WHO
    | {
        "problem": "missing, not on roster, doubled (several exams) or doubled on roster",
        "exam_ids": "The exams with this code",
    },
    "prevalence.csv": {
        "grouped_by": "A roster column, or all",
        "group": "Its value",
        "measure": "inflamed gums, white spots or caries",
        "people": "Codes in the group: the sum of judged, cannot_judge, not_examined and doubled",
        "judged": "People with a result",
        "affected": "Of those, the people with at least one such tooth",
        "cannot_judge": "Examined with no result; for caries, also a probe with no rules",
        "not_examined": "Missing, or examined without this measure",
        "doubled": "Left out until the wrong exam is voided or moved, or the roster corrected",
        "prevalence": "affected / judged",
        "low_95": "Wilson's 95% interval, which ignores clustering: lower end",
        "high_95": "Its upper end",
        "models": "What the results rest on. Several cannot be compared: export again with --reanalyse",
        "simulated": "1 if any simulated exam is counted",
    },
}
