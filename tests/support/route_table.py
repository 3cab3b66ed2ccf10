"""Every route, by who may use it. The owner may use all but those of `NOT_THE_OWNERS`.

This is written apart from the product's own tables, so that opening a route takes two changes.
"""


def _of(**blueprints):
    return {f"{name}.{view}" for name, views in blueprints.items() for view in views.split()}


PUBLIC = {"static", "openapi"} | _of(
    sign_in="form sign_in sign_out", operations="healthz readyz", a2a="agent_card"
)

DELEGATES = _of(
    conversations="queue history thread create cancel retry",
    failures="dismiss",
    cards="show edit begin_edit decision change_list undo",
    selections="decide",
    setbacks="stop try_now dismiss settle propose_again",
    reversals="reverse reverse_plan",
    day="picture",
    originals="show picture",
    files="download",
    decided="show",
    live="stream",
    themes="choose",
    api="""create_request list_requests get_request cancel_request retry_request add_file get_file
        list_actions get_action list_queue decide_action approve_actions undo_action settle_action
        propose_action_again dismiss_action stop_action try_action_now reverse_action
        reverse_request""",
)

_FOLLOWING = _of(api="list_requests get_request list_actions get_action", a2a="call")
TOKENS = {
    "submit": _FOLLOWING | _of(api="create_request cancel_request retry_request add_file"),
    "read": _FOLLOWING
    | _of(api="list_events list_messages get_message list_contacts list_invitations get_file"),
    "metrics": _of(operations="metrics"),
}
NOT_THE_OWNERS = _of(a2a="call")

OWNER_ALONE = _of(
    accounts="add confirm remove",
    agenda="event show styles",
    api="""export_history create_routine delete_routine edit_routine get_routine list_routines
        pause_routine resume_routine run_routine""",
    calendars="choose show",
    conversations="download_history",
    delegates="add decisions link revoke show",
    follow_ups="book call_off cancel show",
    invitations="answer apply",
    mail="ask message picture show",
    preferences="add delete edit show",
    routines="add delete dismiss_bulletins edit pause resume run save show",
    rules="add form revoke show",
    settings="code connect consent disconnect doctor finish form part show test",
    telegram="show connect pair unpair disconnect",
    today="show",
    tokens="add revoke show",
    triage="correct retry retry_now save show turn_off",
)

KNOWN = PUBLIC.union(DELEGATES, OWNER_ALONE, *TOKENS.values())
