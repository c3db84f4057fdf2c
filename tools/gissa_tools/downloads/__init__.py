"""Downloads one file (`transfer`), and gets packages from conda-forge (`conda`)."""
