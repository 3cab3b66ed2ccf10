from assistant.team.tables import Table


class Model(Table):
    """[models.NAME]"""
