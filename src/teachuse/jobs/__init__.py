"""The jobs, as library calls. Each command of the command line is one of them."""
