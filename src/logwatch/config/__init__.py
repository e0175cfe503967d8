"""The daemon's settings, from the config file and the flags."""
