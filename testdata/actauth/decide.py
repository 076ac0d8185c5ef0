"""Asks the actauth library. It reads a list of questions as JSON, and writes a list of answers."""

import itertools
import json
import sys

import yaml
from actauth.models import Decision, Scope
from actauth.rules import RuleSet

TENANTS = ["acme", "acme-eu", "trial-1", "beta", "zed"]
ENVIRONMENTS = ["production", "prod", "staging", "desk"]
ARGUMENTS = [
    {"amount": amount, "to": {"country": country}, "note": note}
    for amount in [None, 0, 100, 101, 500, 900, "900"]
    for country in [None, "de", "fr", "ru"]
    for note in [None, "gift", "urgent", ["gift", "urgent"]]
]
ORDER = ["deny", "ask", "allow"]


def load(path, agent):
    """Reads rules as loopengine does, which ends each scope in the agent's name."""
    with open(path, encoding="utf-8") as file:
        written = yaml.safe_load(file)
    for rule in written["rules"]:
        rule["scope"] = rule["scope"].removesuffix("/" + agent) + "/" + agent
    return RuleSet([RuleSet._parse_rule(rule) for rule in written["rules"]], Decision(written["default_decision"]))


def answer(question):
    agent = question["agent"]
    sides = [load(path, agent) for path in question["files"]]

    def decide(scope, arguments):
        return [side.resolve("pay", arguments, Scope(*scope, agent))[0].value for side in sides]

    # Scopes that the same rules match get the same decisions, so one of each kind is enough.
    def kind(scope):
        bare = [RuleSet([type(rule)(rule.scope_pattern, "pay", rule.decision)]) for side in sides for rule in side.rules]
        return tuple(one.resolve("pay", {}, Scope(*scope, agent))[1] is None for one in bare)

    scopes = {kind(scope): scope for scope in itertools.product(TENANTS, ENVIRONMENTS)}.values()
    pairs = (decide(scope, arguments) for scope in scopes for arguments in ARGUMENTS)
    return {
        "decisions": [decide(call["scope"].split("/"), call["arguments"]) for call in question["calls"]],
        "loosens": any(ORDER.index(after) > ORDER.index(before) for before, after in pairs),
    }


json.dump([answer(question) for question in json.load(sys.stdin)], sys.stdout)
