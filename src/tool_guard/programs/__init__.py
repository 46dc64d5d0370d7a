"""What programs do: one option parser, and one data file for each program."""
