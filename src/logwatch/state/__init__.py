"""The state file: its records, the database that holds them, and the migration of older formats."""
