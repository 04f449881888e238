"""Reading source code for a model: what a name stands for, and where it is used."""
