"""What the guard keeps on disk: policies and their trust, sessions and the decision log."""
