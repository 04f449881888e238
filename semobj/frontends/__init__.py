"""The ways in for a person: IPython, Jupyter and the shell command."""
