"""Encodes the vocabulary and the word vectors for the uploaded file. This runs only at build time."""
