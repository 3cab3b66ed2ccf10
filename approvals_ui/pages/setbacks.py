"""Dealing with a card that is stuck, has failed or has an unknown outcome."""

from collections.abc import Callable
from typing import get_args

from flask.typing import ResponseReturnValue

from approvals_ui.pages import card_forms
from approvals_ui.pages.sign_in import actor, private_blueprint
from approvals_ui.site import service
from assistant.actions import noun_of
from assistant.ledger.records import Action, Actor
from assistant.service import Service
from assistant.service.decisions import setbacks, settling
from assistant.service.decisions.settling import Settlement
from assistant.service.reading import queries

blueprint = private_blueprint("setbacks")


@blueprint.post("/actions/<action_id>/stop")
def stop(action_id: str) -> ResponseReturnValue:
    return _deal_with(action_id, setbacks.stop, lambda it: queries.summary(service(), it))


@blueprint.post("/actions/<action_id>/try-now")
def try_now(action_id: str) -> ResponseReturnValue:
    return _deal_with(action_id, setbacks.try_now, lambda _: "Trying again now.")


@blueprint.post("/actions/<action_id>/dismiss")
def dismiss(action_id: str) -> ResponseReturnValue:
    return _deal_with(action_id, setbacks.dismiss, lambda it: f"{noun_of(it)} dismissed.")


@blueprint.post("/actions/<action_id>/settle")
def settle(action_id: str) -> ResponseReturnValue:
    outcome: Settlement = card_forms.choice("outcome", get_args(Settlement))
    return card_forms.apply(
        action_id,
        lambda action: settling.settle(
            service(), action.id, outcome, card_forms.revision(), actor()
        ),
    )


@blueprint.post("/actions/<action_id>/propose-again")
def propose_again(action_id: str) -> ResponseReturnValue:
    def act(action: Action) -> Action:
        changes = card_forms.changes(setbacks.draft(service(), action))
        return setbacks.propose_again(service(), action.id, card_forms.revision(), changes, actor())

    return card_forms.apply(action_id, act)


def _deal_with(
    action_id: str,
    setback: Callable[[Service, str, int, Actor], Action],
    words: Callable[[Action], str],
) -> ResponseReturnValue:
    def act(action: Action) -> Action:
        after = setback(service(), action.id, card_forms.revision(), actor())
        if card_forms.queue_position():
            card_forms.tell(words(after))
        return after

    return card_forms.apply(action_id, act)
