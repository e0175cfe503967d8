"""Tells diagnosis which jobs are alive and how they end, from target files, schedulers and open descriptors."""
