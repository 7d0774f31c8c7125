"""Hold all that a GitHub stand-in received and sent against GitHub's own descriptions of itself.

    npm install --prefix DIR @octokit/openapi @octokit/openapi-webhooks @octokit/graphql-schema
    export MAB_TEST_OPENAPI=DIR/node_modules/@octokit/openapi/generated/api.github.com.json

Call `check_traffic(github)` when a test ends. Without the variable it does nothing.
"""

import json
import os
import re
from functools import cache
from pathlib import Path

VARIABLE = "MAB_TEST_OPENAPI"
# GitHub's guides give these to every endpoint, and its description only to some.
GENERAL_STATUSES = {301, 307, 400, 401, 403, 404, 410, 422, 429}


def check_traffic(github):
    if os.environ.get(VARIABLE):
        found = violations(github)
        assert not found, "GitHub describes itself otherwise:\n" + "\n".join(found)


def violations(github):
    found = []
    for call in list(github.calls):
        check = _rest if call.rest else _graphql if call.path.endswith("/graphql") else None
        found += [f"{call.method} {call.path}: {problem}" for problem in (check(call) if check else ())]
    for delivery in list(github.hooks.deliveries):
        found += [f"webhook {delivery.event}: {problem}" for problem in _webhook(delivery)]
    return list(dict.fromkeys(found))


def _installed(name):
    return Path(os.environ[VARIABLE]).parents[2] / name


def _nullable_as_json_schema(node):
    if node.get("nullable") is True:
        return {"anyOf": [{"type": "null"}, {k: v for k, v in node.items() if k != "nullable"}]}
    return node


class Description:
    def __init__(self, path):
        from jsonschema import Draft202012Validator

        self.document = json.loads(path.read_bytes(), object_hook=_nullable_as_json_schema)
        self._validator = Draft202012Validator(self.document)

    def resolve(self, node):
        if "$ref" not in node:
            return node
        _, _, kind, name = node["$ref"].split("/")
        return self.document["components"][kind][name]

    def problems(self, what, schema, value):
        from jsonschema.exceptions import best_match

        for error in self._validator.evolve(schema=schema).iter_errors(value):
            cause = best_match([error])
            yield f"{what} {cause.json_path}: {cause.message[-200:]}"

    def fields(self, schema):
        schema = self.resolve(schema)
        parts = [part for key in ("oneOf", "anyOf", "allOf") for part in schema.get(key, ())]
        return set(schema.get("properties", ())).union(*map(self.fields, parts))


@cache
def _description(path):
    return Description(path)


@cache
def _operations(api, method):
    """Each operation with a pattern for its path, the most literal first."""
    operations = []
    for template, item in api.document["paths"].items():
        if operation := item.get(method):
            parameters = {p["name"]: p for p in map(api.resolve, operation.get("parameters", ()))}
            pattern = re.escape(template)
            for name, parameter in parameters.items():
                number = parameter["schema"].get("type") == "integer"
                part = ".*" if parameter.get("x-multi-segment") else r"\d+" if number else "[^/]+"
                pattern = pattern.replace(re.escape(f"{{{name}}}"), part)
            operations.append(
                (len(re.sub("{.*?}", "", template)), re.compile(pattern), operation, parameters)
            )
    return [rest for _, *rest in sorted(operations, key=lambda entry: -entry[0])]


def _rest(call):
    api = _description(Path(os.environ[VARIABLE]))
    # A renamed repository's redirect leads to its id.
    path = re.sub(r"^/repositories/\d+", "/repos/owner/name", call.path)
    for pattern, operation, parameters in _operations(api, call.method.lower()):
        if pattern.fullmatch(path):
            yield from _request(api, operation, parameters, call)
            if not call.injected:
                yield from _reply(api, operation, call)
            return
    yield "no such operation"


def _request(api, operation, parameters, call):
    if operation.get("deprecated"):
        yield "the operation is deprecated"
    query = {name: parameter for name, parameter in parameters.items() if parameter["in"] == "query"}
    for name, parameter in query.items():
        if name in call.query:
            text, schema = call.query[name], parameter["schema"]
            value = int(text) if schema.get("type") == "integer" and text.isdigit() else text
            yield from api.problems(f"parameter {name}", schema, value)
        elif parameter.get("required"):
            yield f"parameter {name} is missing"
    yield from (f"unknown parameter {name}" for name in call.query.keys() - query.keys())
    expected = operation.get("requestBody", {})
    if not call.body:
        yield from ["the body is missing"] if expected.get("required") else []
    elif not expected:
        yield "the operation takes no body"
    else:
        body, schema = json.loads(call.body), expected["content"]["application/json"]["schema"]
        yield from api.problems("request", schema, body)
        # GitHub ignores a misspelt field, which would hide the mistake.
        if isinstance(body, dict):
            yield from (f"unknown field {name}" for name in body.keys() - api.fields(schema))


def _reply(api, operation, call):
    reply = operation["responses"].get(str(call.status))
    if reply is None:
        if call.status not in GENERAL_STATUSES:
            yield f"status {call.status} is not described"
        else:
            yield from api.problems("reply", {"$ref": "#/components/schemas/basic-error"}, call.reply)
    elif content := api.resolve(reply).get("content", {}).get("application/json"):
        if not isinstance(call.reply, bytes):  # a diff or a raw file, asked for by media type
            yield from api.problems(f"reply {call.status}", content["schema"], call.reply)
    elif call.status < 300 and call.reply is not None:
        yield f"status {call.status} has no body"


def _webhook(delivery):
    hooks = _description(_installed("openapi-webhooks/generated/api.github.com.json"))
    name = "/".join(filter(None, (delivery.event, delivery.payload.get("action")))).replace("_", "-")
    for item in hooks.document["webhooks"].values():
        if item["post"]["operationId"] == name:
            schema = item["post"]["requestBody"]["content"]["application/json"]["schema"]
            return hooks.problems(name, schema, delivery.payload)
    return [f"no such event as {name}"]


@cache
def _graphql_schema(path):
    from graphql import build_client_schema

    return build_client_schema(json.loads(path.read_bytes()), assume_valid=True)


def _graphql(call):
    """Running the query with the reply as its data must give the reply again."""
    from graphql import graphql_sync

    schema, body = _graphql_schema(_installed("graphql-schema/schema.json")), json.loads(call.body)
    data = call.reply.get("data")
    result = graphql_sync(
        schema, body["query"], data or {}, variable_values=body["variables"], type_resolver=_fragment_type
    )
    yield from (error.message for error in result.errors or ())
    if data and result.data != data:
        yield f"the query asks for {result.data}, and the reply is {data}"


def _fragment_type(value, info, interface):
    return info.field_nodes[0].selection_set.selections[0].type_condition.name.value
