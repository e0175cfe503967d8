"""Everything that shows an incident: alerts, the status page, metrics, the incident log and reports."""
