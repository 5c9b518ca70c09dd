"""Thresholds beside CRFsuite's, the audit on planted mistakes, and `gugo label` on two cores."""
