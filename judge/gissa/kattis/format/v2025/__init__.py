"""Readers for the 2025-09 format, and for 2023-07-draft, which became it."""
