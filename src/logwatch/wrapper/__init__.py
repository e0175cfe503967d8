"""`logwatch exec`: runs one command, passes its output and signals on, and gives each attempt its verdict."""
