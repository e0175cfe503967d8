"""Learns how a Slurm job ended, from what its prolog and epilog have recorded and from Slurm's own commands."""
