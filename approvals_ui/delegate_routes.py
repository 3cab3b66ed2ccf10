"""The routes that are open to a delegate. Every other page and call is refused them.

What they find there is a matter of the narrowed service, which `site.service` gives.
"""

OPEN = frozenset(
    {
        # The pages
        "conversations.queue",
        "conversations.history",
        "conversations.thread",
        "conversations.create",
        "conversations.cancel",
        "conversations.retry",
        "failures.dismiss",
        "cards.show",
        "cards.edit",
        "cards.begin_edit",
        "cards.decision",
        "cards.change_list",
        "cards.undo",
        "selections.decide",
        "setbacks.stop",
        "setbacks.try_now",
        "setbacks.dismiss",
        "setbacks.settle",
        "setbacks.propose_again",
        "reversals.reverse",
        "reversals.reverse_plan",
        "day.picture",
        "originals.show",
        "originals.picture",
        "files.download",
        "decided.show",
        "live.stream",
        "themes.choose",
        # The API
        "api.create_request",
        "api.list_requests",
        "api.get_request",
        "api.cancel_request",
        "api.retry_request",
        "api.add_file",
        "api.get_file",
        "api.list_actions",
        "api.get_action",
        "api.list_queue",
        "api.decide_action",
        "api.approve_actions",
        "api.undo_action",
        "api.reverse_action",
        "api.reverse_request",
        "api.settle_action",
        "api.propose_action_again",
        "api.dismiss_action",
        "api.stop_action",
        "api.try_action_now",
    }
)
