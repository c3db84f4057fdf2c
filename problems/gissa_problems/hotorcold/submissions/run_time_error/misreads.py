"""Takes the start word for a number."""

int(input())
int(input())
