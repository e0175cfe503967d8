"""Reads facts from a job's stacks: which processes are its ranks, and what each is doing. It gives no verdicts."""
