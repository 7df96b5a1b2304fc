import json

import numpy as np
import pytest
from typer.testing import CliRunner

from dentpi.cli.main import app
from dentpi.errors import InputError
from dentpi.sim.optics import Enamel
from dentpi.spectra.rule_files import SIMULATOR_RULES

TYPED = """rig = "{rig}"
evidence = "clinician-labelled"
[[caries]]
{feature}
side = "above"
threshold = 0.33
"""


def test_a_station_learns_from_labels_and_only_a_person_activates(ready_probe, start_probe, bench, tmp_path):
    probe = ready_probe(passes_for_real=True)
    labels, raws = ["sound", "carious"] * 16, []
    for patient, label in enumerate(labels):
        bench.touch_tooth(11, patient=str(patient), label=label)
        raws.append(probe.read().raw)

    def fit_to(labels):
        for patient, (raw, label) in enumerate(zip(raws, labels, strict=True)):
            probe.label(raw, label, patient=str(patient), tooth=11)
        return probe.fit_rules()

    for bad, words in (
        (labels[:12] + [None] * 20, "at least 10"),
        (np.repeat(labels[:2], 16).tolist(), "chance"),
    ):
        proposal = fit_to(bad)
        assert words in proposal.refusal
        with pytest.raises(InputError, match=words):
            probe.activate_rules(proposal.text)

    proposal = fit_to(labels)
    assert probe.label_counts() == {"sound": 16, "stained": 0, "carious": 16}
    assert proposal.refusal is None and probe.status().rules is None
    assert probe.activate_rules(proposal.text).sha256 == proposal.sha256
    bench.touch(Enamel(lesion=0.6))
    finding = probe.read().finding
    assert (finding.verdict, finding.basis.evidence) == ("caries", "clinician-labelled")

    result = CliRunner().invoke(
        app, ["train", "rules", str(tmp_path), "--out", str(tmp_path / "out"), "--json"]
    )
    assert json.loads(result.stdout)["rules"]["validation"] == proposal.validation.model_dump()

    probe.close()
    assert start_probe(passes_for_real=True).status().rules.sha256 == proposal.sha256
    changed = start_probe(passes_for_real=True, probe="probe 2").status()
    assert changed.rules is None and "fit rules to this rig" in changed.rules_problem


def test_the_simulators_rules_are_refused_on_real_hardware(start_probe):
    probe = start_probe(passes_for_real=True)
    assert probe.status().rules is None
    with pytest.raises(InputError, match="come from the simulator"):
        probe.activate_rules(SIMULATOR_RULES.read_text())


def test_typed_rules_must_name_this_rig_and_say_that_they_are_untested(ready_probe, bench):
    probe = ready_probe(passes_for_real=True)
    with pytest.raises(InputError, match='are for "mine"'):
        probe.activate_rules(TYPED.format(rig="mine", feature="wavelength_nm = 850"))
    probe.activate_rules(TYPED.format(rig=probe.status().rig, feature="wavelength_nm = 850"))
    bench.touch(Enamel(lesion=0.8), gain=1)
    finding = probe.read().finding
    assert finding.rule == "R(850 nm) above 0.33"
    assert any("typed in" in caveat for caveat in finding.caveats)
    for feature, code in (("rise = true", "no_baseline"), ("wavelength_nm = 1300", "no_signal")):
        probe.activate_rules(TYPED.format(rig=probe.status().rig, feature=feature))
        assert probe.read().finding.problem.code == code
    probe.deactivate_rules()
    assert probe.rules_text() is None


def test_a_reading_that_was_not_judged_cannot_be_labelled(ready_probe, bench):
    probe = ready_probe()
    bench.touch_gum()
    with pytest.raises(InputError, match="gum"):
        probe.label(probe.read().raw, "sound", patient="A", tooth=11)
