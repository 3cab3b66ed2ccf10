"""Rules and named tokens, made as the owner would."""

from assistant.features.rules import service as rules
from assistant.features.rules.matching import RuleType
from assistant.features.rules.service import NewRule
from assistant.service import named_tokens
from assistant.service.requests.submit import submit
from tests.support.rig import OWNER


def add_rule(rig, rule_type, name="Usual", **fields):
    limits = {} if rule_type == "block" else {"until": "2027-01-31", "daily_cap": "10"}
    return rules.add(rig.service, NewRule(RuleType(rule_type), name, **limits | fields), OWNER)


def add_token(rig, name="script", scopes=("submit",)):
    return named_tokens.add(rig.service, name, scopes)


def ask_as(rig, token, text):
    request = submit(rig.service, text, token.actor)
    rig.work()
    return rig.request(request)


def client_for(app, secret):
    client = app.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {secret}"
    return client
