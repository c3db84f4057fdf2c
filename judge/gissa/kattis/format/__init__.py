"""Kattis problem packages of each format version, read into one model."""
