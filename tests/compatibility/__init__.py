"""What each version promised: its API and its stored data. scripts/baseline records a folder."""
