"""Getting a program ready to upload: the starter, the check, and the account of a Kattis build."""
