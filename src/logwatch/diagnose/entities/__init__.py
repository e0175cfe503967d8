"""What diagnosis remembers: runs, incidents, nodes and logs, and their parts. Nothing here changes another entity."""
