"""Words that both options and results use. Every command imports this, so it imports no library."""

from typing import Literal

Evidence = Literal["simulated", "model-labelled", "clinician-labelled"]
Light = Literal["white", "fluorescence"]
Dentition = Literal["permanent", "mixed", "primary"]
Unit = Literal["counts", "percent", "fraction"]
