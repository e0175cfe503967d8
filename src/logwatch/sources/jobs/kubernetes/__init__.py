"""Learns from the Kubernetes API what this node's pods are, and how their containers end."""
