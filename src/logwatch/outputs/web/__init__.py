"""The HTTP server and its status page."""
