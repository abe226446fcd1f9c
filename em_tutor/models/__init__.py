"""The mathematics. Start at `model.py`: `Model.expect` is the E-step, `Model.maximise` the M."""
