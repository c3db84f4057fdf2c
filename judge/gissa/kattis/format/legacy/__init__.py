"""Readers for the legacy format."""
