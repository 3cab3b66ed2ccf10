"""The owner's lasting preferences, which every agent is told."""

from collections.abc import Collection, Sequence
from importlib.resources import files

from assistant.features.preferences import store
from assistant.features.preferences.remember import Remember
from assistant.features.preferences.service import for_prompt
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action
from assistant.service import Feature, Service


class Preferences(Feature):
    def instructions(self, service: Service) -> str:
        return for_prompt(service)

    def owners_words(self, service: Service, tx: Transaction) -> list[str]:
        return [each.text for each in store.every(tx)]

    def advice(self, tools: Collection[str], actions: Sequence[Action]) -> str:
        """Invite a new preference, once, after the person has corrected a proposal."""
        for action in reversed(actions) if Remember.tool in tools else ():
            if action.tool == Remember.tool:
                break
            if (action.edited and not action.editor) or action.changes_wanted:
                return files(__name__).joinpath("suggest.txt").read_text("utf-8").strip()
        return ""
