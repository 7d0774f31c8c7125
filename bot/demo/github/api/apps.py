import re
import secrets

from bot.demo.github import shapes
from bot.demo.github.request import NOT_ACCESSIBLE, Request
from bot.demo.github.routing import Routes
from bot.demo.github.webhooks import Delivery
from bot.demo.github.world import ApiError, Grant, Json, allows, found, stamp

route = Routes()
HOUR = 3600
DELIVERIES_KEPT = 72 * HOUR


@route("GET /app", "jwt")
def app(r: Request) -> Json:
    return shapes.app(r.world, r.world.app.slug)


@route("POST /app-manifests/{code}/conversions", status=201)
def convert_manifest(r: Request) -> Json:
    world, ours = r.world, r.world.app
    manifest, issued = found(world.manifests.pop(r.args["code"], None))
    if world.time() - issued > HOUR:
        raise ApiError(404, "Not Found")
    ours.slug = re.sub(r"[^a-z0-9]+", "-", manifest.get("name", ours.slug).lower()).strip("-")
    ours.bot = world.person(f"{ours.slug}[bot]", "Bot")
    ours.permissions, ours.events = (
        manifest.get("default_permissions", {}),
        manifest.get("default_events", []),
    )
    ours.setup_url, ours.callback_urls = manifest.get("setup_url", ""), manifest.get("callback_urls", [])
    hook = manifest.get("hook_attributes", {})
    world.hooks.url = hook.get("url", "") if hook.get("active", True) else ""
    keys = {"pem": ours.private_key, "webhook_secret": world.hooks.secret if hook else None}
    return app(r) | keys | {"client_id": ours.client_id, "client_secret": ours.client_secret}


@route("GET /app/installations", "jwt")
def installations(r: Request) -> list[Json]:
    return [shapes.installation(r.world, key) for key in r.page(list(r.world.installations))]


@route("GET /repos/{repo}/installation", "jwt")
def installation_of(r: Request) -> Json:
    return shapes.installation(r.world, found(r.repo.installation_id))


@route("POST /app/installations/{id}/access_tokens", "jwt", status=201)
def mint(r: Request) -> Json:
    world, installation_id = r.world, int(r.args["id"])
    found(world.installations.get(installation_id))
    permissions, repo_ids = r.body.get("permissions", world.app.permissions), r.body.get("repository_ids")
    if not all(allows(world.app.permissions, f"{name}:{level}") for name, level in permissions.items()):
        raise ApiError(422, "The permissions requested are not granted to this installation.")
    if set(repo_ids or ()) - {repo.id for repo in world.installed(installation_id)}:
        message = "There is at least one repository that does not exist or is not accessible"
        raise ApiError(422, f"{message} to the parent installation.")
    grant = Grant(installation_id, repo_ids, {"metadata": "read", **permissions}, world.time() + HOUR)
    token = f"ghs_{world.app.id}_{secrets.token_urlsafe(190)}.{secrets.token_urlsafe(190)}"
    world.grants[token] = grant
    return {"token": token, "expires_at": stamp(grant.expires), "permissions": grant.permissions}


@route("GET /installation/repositories")
def installed(r: Request) -> Json:
    if r.actor is not r.world.app.bot or not r.grant:
        raise ApiError(403, "You must authenticate with an installation access token.")
    repos = [repo for repo in r.world.repos if r.grant.covers(repo)]
    return {"total_count": len(repos), "repositories": [shapes.repository(repo) for repo in r.page(repos)]}


@route("GET /app/hook/config", "jwt")
def hook_config(r: Request) -> Json:
    return {
        "url": found(r.world.hooks.url or None),
        "content_type": "json",
        "secret": "********",
        "insecure_ssl": "0",
    }


def _kept(r: Request) -> list[Delivery]:
    return [d for d in reversed(r.world.hooks.deliveries) if r.world.time() - d.time < DELIVERIES_KEPT]


def _delivery(r: Request) -> Delivery:
    return found(next((item for item in _kept(r) if item.id == int(r.args["id"])), None))


def _summary(item: Delivery) -> Json:
    failure = (
        f"Invalid HTTP Response: {item.status_code}" if item.status_code else "failed to connect to host"
    )
    return {
        "id": item.id,
        "guid": item.guid,
        "event": item.event,
        "action": item.payload.get("action"),
        "delivered_at": stamp(item.time),
        "duration": 0.01,
        "redelivery": item.redelivery,
        "status": "OK" if 200 <= item.status_code < 300 else failure,
        "status_code": item.status_code,
        "installation_id": item.payload["installation"]["id"],
        "repository_id": item.payload.get("repository", {}).get("id"),
    }


@route("GET /app/hook/deliveries", "jwt")
def deliveries(r: Request) -> list[Json]:
    cursor = r.query.get("cursor", "").removeprefix("v1_")
    items = [item for item in _kept(r) if not cursor or item.id <= int(cursor)]
    if len(items) > r.page_size:
        r.link(next={"cursor": f"v1_{items[r.page_size].id}"})
    return [_summary(item) for item in items[: r.page_size]]


@route("GET /app/hook/deliveries/{id}", "jwt")
def delivery(r: Request) -> Json:
    item = _delivery(r)
    request = {
        "headers": {"X-GitHub-Event": item.event, "X-GitHub-Delivery": item.guid},
        "payload": item.payload,
    }
    return _summary(item) | {"request": request, "response": {"headers": None, "payload": None}}


@route("POST /app/hook/deliveries/{id}/attempts", "jwt", status=202)
def redeliver(r: Request) -> Json:
    r.world.hooks.redeliver(_delivery(r))
    return {}


@route("DELETE /applications/{client}/token", status=204)
def revoke(r: Request) -> None:
    if (r.args["client"], r.token) != (r.world.app.client_id, r.world.app.client_secret):
        raise ApiError(404, "Not Found")
    found(r.world.user_tokens.pop(r.body["access_token"], None))


@route("GET /user")
def signed_in(r: Request) -> Json:
    if r.grant:
        raise ApiError(403, NOT_ACCESSIBLE)
    return shapes.profile(r.world, r.actor)


@route("GET /user/installations")
def user_installations(r: Request) -> Json:
    keys = [
        key for key in r.world.installations if any(r.actor in repo.roles for repo in r.world.installed(key))
    ]
    return {
        "total_count": len(keys),
        "installations": [shapes.installation(r.world, k) for k in r.page(keys)],
    }


@route("GET /user/installations/{id}/repositories")
def user_repositories(r: Request) -> Json:
    """Only those to which the person was given access: being public is not enough."""
    repos = [repo for repo in r.world.installed(int(r.args["id"])) if r.actor in repo.roles]
    page = [
        shapes.repository(repo) | {"permissions": shapes.abilities(repo, r.actor)} for repo in r.page(repos)
    ]
    return {"total_count": len(repos), "repositories": page}


@route("GET /repos/{repo}/collaborators/{login}/permission", "metadata:read", "write")
def permission(r: Request) -> Json:
    person = found(r.world.accounts.get(r.args["login"]))
    role = r.repo.role(person)
    about = shapes.user(r.world, person) | {
        "role_name": role,
        "permissions": shapes.abilities(r.repo, person),
    }
    return {
        "permission": {"maintain": "write", "triage": "read"}.get(role, role),
        "role_name": role,
        "user": about,
    }
