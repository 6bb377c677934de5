"""Tokens for tests, whose secret is their name."""

import hashlib
from collections.abc import Sequence
from typing import Any

ROLES = ["reporter", "viewer", "support", "operator", "admin"]


def token_entry(name: str, role: str, teams: Sequence[str] = ()) -> dict[str, Any]:
    entry = {"name": name, "role": role, "sha256": hashlib.sha256(name.encode()).hexdigest()}
    return entry | {"teams": list(teams)} if teams else entry


def every_token(team: str) -> list[dict[str, Any]]:
    """For each role, one named as the role, and one named TEAM-ROLE that is limited to the team."""
    limited = [token_entry(f"{team}-{role}", role, [team]) for role in ROLES]
    return [token_entry(role, role) for role in ROLES] + limited
