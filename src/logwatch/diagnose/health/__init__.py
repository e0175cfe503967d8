"""Follows live runs: their progress, their writers, and their silences."""
