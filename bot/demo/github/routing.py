import re
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote

from bot.demo.github.request import Request, Response
from bot.demo.github.world import ApiError

Handler = Callable[[Request], Any]
H = TypeVar("H", bound=Handler)
_PARTS = {"repo": r"[^/]+/[^/]+", "number": r"\d+", "id": r"\d+", "ref": ".+", "path": ".*"}


class Route(NamedTuple):
    method: str
    pattern: re.Pattern[str]
    handler: Handler
    need: str | None
    role: str
    status: int


class Routes(list[Route]):
    def __call__(
        self, line: str, need: str | None = None, role: str = "read", status: int = 200
    ) -> Callable[[H], H]:
        """`line` is "GET /path". `need` is "jwt" or the App's permission, and `role` a person's."""
        method, template = line.split()
        pattern = re.sub(r"{(\w+)}", lambda part: f"(?P<{part[1]}>{_PARTS.get(part[1], '[^/]+')})", template)

        def register(handler: H) -> H:
            self.append(Route(method, re.compile(pattern), handler, need, role, status))
            return handler

        return register


def dispatch(routes: list[Route], request: Request) -> Response:
    path = request.path
    for repo in request.world.repos:  # where a renamed repository redirects to
        path = path.replace(f"/repositories/{repo.id}", f"/repos/{repo.full_name}")
    for route in routes:
        if route.method == request.method and (match := route.pattern.fullmatch(path)):
            request.args = {name: unquote(value) for name, value in match.groupdict().items()}
            if route.need == "jwt":
                request.require_jwt()
            elif route.need:
                request.require(request.repo, route.need, route.role)
            try:
                reply = route.handler(request)
            except (KeyError, TypeError, ValueError) as error:
                raise ApiError(422, f"Invalid request: {error!r}") from error
            return reply if isinstance(reply, Response) else Response(reply, route.status)
    raise ApiError(404, "Not Found")
