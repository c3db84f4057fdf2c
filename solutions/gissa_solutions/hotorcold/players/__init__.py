"""The Hotter or Colder players. This code is uploaded, so it uses only Python 3.8 and numpy 1.x or 2.x.

Start with `latent.py`, which explains the game and the default player. `writeup.py` is the published
solution, and `hillclimb.py` and `alphabetical.py` are baselines.

A player is a module with `main(payload)`, where `payload` holds the data sections of the uploaded file. The
build joins that module with every module that it imports from here. So top-level names must differ between
modules, and each player has a module to itself, or its file would carry the other players' code. The build
also shortens attribute names, so no code here may look up an attribute by a string.
"""
