"""Images attached to an issue. Only GitHub's own attachment hosts are ever asked."""

import html
import re
from itertools import islice

import httpx

from bot.adapters.github.http import Caller, Connection, json_of, parse
from bot.adapters.github.models import Image, Rendered

MAX_IMAGES = 5
# Providers count an image in base64, where this is 5 MB, and take 32 MB in one request.
MAX_IMAGE_BYTES = 3_750_000
MAX_REDIRECTS = 3
_MEDIA_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_STORAGE = (
    "https://private-user-images.githubusercontent.com/",
    "https://user-images.githubusercontent.com/",
    "https://github-production-user-asset-6210df.s3.amazonaws.com/",
)
_SOURCE = re.compile(r'<img\b[^<>]*?\ssrc="([^"]+)"')
_ASSET_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def is_attachment(url: str, web_url: str) -> bool:
    if web_url == "https://github.com":
        return url.startswith((*_STORAGE, f"{web_url}/user-attachments/"))
    media = web_url.replace("://", "://media.")
    return url.startswith((f"{web_url}/user-attachments/", f"{web_url}/storage/user/", f"{media}/user/"))


def screenshots(api: Caller, connection: Connection, number: int, text: str) -> list[Image]:
    wanted = set(_ASSET_ID.findall(text))
    if not wanted:
        return []
    # A private repository's attachments open only through the signed addresses in the rendered text.
    accept = "application/vnd.github.html+json"
    issue = parse(Rendered, json_of(api.send("GET", f"/issues/{number}", accept=accept)))
    comments = api.pages(Rendered, f"/issues/{number}/comments", accept=accept)
    sources = {
        asset: url
        for post in (issue, *comments)
        for url in map(html.unescape, _SOURCE.findall(post.body_html))
        for asset in wanted.intersection(_ASSET_ID.findall(url))
        if is_attachment(url, connection.web_url)
    }
    images = (_fetch(connection, url) for url in islice(sources.values(), MAX_IMAGES))
    return [image for image in images if image]


def _fetch(connection: Connection, url: str) -> Image | None:
    for _ in range(MAX_REDIRECTS):
        if not is_attachment(str(httpx.URL(url)), connection.web_url):
            return None
        with connection.download(url) as response:
            if response.next_request:
                url = str(response.next_request.url)
                continue
            media_type = response.headers.get("content-type", "").partition(";")[0]
            if not response.is_success or media_type not in _MEDIA_TYPES:
                return None
            content = bytearray()
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > MAX_IMAGE_BYTES:
                    return None
            return Image(media_type=media_type, content=bytes(content))
    return None
