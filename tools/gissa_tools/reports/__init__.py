"""A judged run as text and as JSON."""
