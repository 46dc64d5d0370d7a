"""Actions that take more than a line of data, each imported when a call first needs it."""
