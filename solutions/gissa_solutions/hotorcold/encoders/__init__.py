"""Turns knowledge into the payloads that the players decode. Runs at build time, never on Kattis."""
