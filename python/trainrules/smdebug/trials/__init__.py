"""Reads what a job has saved, in any format that `rules` reads, as NumPy arrays."""

from trainrules.smdebug.trials.trial import Trial, create_trial

LocalTrial = S3Trial = Trial

__all__ = ["LocalTrial", "S3Trial", "Trial", "create_trial"]
