from assistant.team.tables import Table


class McpServer(Table):
    """[mcp.NAME]"""


class Search(Table):
    """[search]"""
