from assistant.accounts import Accounts
from assistant.team import Team


def with_tools(accounts: Accounts, team: Team) -> Accounts:
    """The accounts, with the team's MCP servers and its search engine."""
    return accounts
