"""What every call shares: checks of arguments, results, threads."""
