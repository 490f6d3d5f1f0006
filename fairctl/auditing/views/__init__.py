"""An audit as tables, sentences and verdicts."""
