"""The soak test: every activity of dlo at once, under a seeded schedule of faults."""
