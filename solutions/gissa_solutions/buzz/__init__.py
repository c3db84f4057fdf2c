"""Classifiers for What's the Buzz. Each scores every message against every topic; the highest score wins."""
