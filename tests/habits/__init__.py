"""Consumers with bad habits, operators and rules around one dlo, and a ledger of the payments."""
