"""What a browser meets: creating and installing the App, signing in, and downloads."""

import json
import secrets
from html import escape
from urllib.parse import urlencode

from bot.demo.github.request import Request, Response
from bot.demo.github.routing import Routes
from bot.demo.github.world import ApiError, Json, found, invalid

route = Routes()


def _page(title: str, action: str, hidden: dict[str, str], name: str, buttons: list[str]) -> Response:
    fields = [f'<input type="hidden" name="{escape(k)}" value="{escape(v)}">' for k, v in hidden.items()]
    fields += [f'<button name="{name}" value="{escape(text)}">{escape(text)}</button>' for text in buttons]
    form = f'<form method="post" action="{escape(action)}">{" ".join(fields)}</form>'
    content = f"<!doctype html><title>GitHub stand-in</title><h1>{escape(title)}</h1>{form}"
    return Response(content.encode(), media_type="text/html; charset=utf-8")


def _redirect(r: Request, url: str, **query: object) -> Response:
    r.reply_headers["Location"] = f"{url}{'&' if '?' in url else '?'}{urlencode(query)}"
    return Response(status=302)


@route("POST /settings/apps/new")
@route("POST /organizations/{owner}/settings/apps/new")
def offer_app(r: Request) -> Response:
    manifest = json.loads(r.form["manifest"])
    if "url" not in manifest or "url" not in manifest.get("hook_attributes", {"url": ""}):
        raise invalid("Manifest", '"url" wasn\'t supplied.')
    state = r.query.get("state") or r.form.get("state", "")
    hidden = {"manifest": r.form["manifest"], "state": state, "owner": r.args.get("owner", "")}
    return _page("Create GitHub App", "/settings/apps", hidden, "create", ["Create GitHub App"])


@route("POST /settings/apps")
def create_app(r: Request) -> Response:
    manifest, code = json.loads(r.form["manifest"]), secrets.token_hex(20)
    r.world.manifests[code] = (manifest, r.world.time())
    if owner := r.form.get("owner"):
        r.world.owner = r.world.person(owner, "Organization")
    return _redirect(r, manifest["redirect_url"], code=code, state=r.form.get("state", ""))


@route("GET /apps/{slug}/installations/new")
def offer_installation(r: Request) -> Response:
    return _page(f"Install {r.world.app.slug}", r.path, {}, "install", ["Install"])


@route("POST /apps/{slug}/installations/new")
def install(r: Request) -> Response:
    for repo in r.world.repos:
        if not repo.installation_id:
            repo.install()
    if not r.world.app.setup_url:
        return _page("Installed", r.path, {}, "", [])
    installation_id = found(next(reversed(r.world.installations), None))
    return _redirect(r, r.world.app.setup_url, installation_id=installation_id, setup_action="install")


@route("GET /login/oauth/authorize")
def offer_sign_in(r: Request) -> Response:
    app = r.world.app
    if r.query.get("client_id") != app.client_id:
        raise ApiError(404, "Not Found")
    target = r.query.get("redirect_uri") or app.callback_urls[0]
    if app.callback_urls and target not in app.callback_urls:
        raise ApiError(400, "The redirect_uri is not associated with this application.")
    people = [account.login for account in r.world.accounts.values() if account.type == "User"]
    return _page(
        "Sign in as", r.path, {"redirect_uri": target, "state": r.query.get("state", "")}, "login", people
    )


@route("POST /login/oauth/authorize")
def sign_in(r: Request) -> Response:
    code = secrets.token_hex(10)
    r.world.sign_ins[code] = r.world.accounts[r.form["login"]]
    return _redirect(r, r.form["redirect_uri"], code=code, state=r.form.get("state", ""))


@route("POST /login/oauth/access_token")
def exchange_code(r: Request) -> Response:
    if "application/json" in r.headers.get("Accept", ""):
        return Response(_token_for_code(r))
    return Response(urlencode(_token_for_code(r)).encode(), media_type="application/x-www-form-urlencoded")


def _token_for_code(r: Request) -> Json:
    app, form = r.world.app, r.form
    if (form.get("client_id"), form.get("client_secret")) != (app.client_id, app.client_secret):
        description = "The client_id and/or client_secret passed are incorrect."
        return {"error": "incorrect_client_credentials", "error_description": description}
    if person := r.world.sign_ins.pop(form.get("code", ""), None):
        token = f"ghu_{secrets.token_hex(18)}"
        r.world.user_tokens[token] = person
        return {"access_token": token, "token_type": "bearer", "scope": ""}
    return {"error": "bad_verification_code", "error_description": "The code passed is incorrect or expired."}


@route("GET /user-attachments/{path}")
@route("GET /storage/{path}")
def download(r: Request) -> Response:
    """Storage goes by the signature in the address, and refuses a token."""
    if r.token or "jwt" not in r.query:
        raise ApiError(403, "Forbidden")
    media_type, content = found(r.world.downloads.get(r.path))
    return Response(content, media_type=media_type)
