"""Git's smart HTTP protocol. Pushes are taken apart here, so that the branch rules apply to them too."""

import io

from bot.demo.github.history import ZERO
from bot.demo.github.request import Request, Response
from bot.demo.github.routing import Routes
from bot.demo.github.world import ApiError

route = Routes()
FLUSH = b"0000"


def _packet(line: str) -> bytes:
    data = line.encode()
    return b"%04x%b" % (len(data) + 4, data)


def _admit(r: Request, service: str) -> None:
    r.args["repo"] = r.args["repo"].removesuffix(".git")
    level = "write" if service == "git-receive-pack" else "read"
    if not r.token and (r.repo.private or level == "write"):
        raise ApiError(401, "Requires authentication", headers={"WWW-Authenticate": 'Basic realm="GitHub"'})
    r.require(r.repo, f"contents:{level}", level)


def _upload_pack(r: Request, *options: str) -> bytes:
    command = ("-c", "uploadpack.allowAnySHA1InWant=true", "upload-pack", "--stateless-rpc", *options, ".")
    return r.repo.git.git(*command, stdin=r.content, ok=(0, 128))


@route("GET /{repo}/info/refs")
def advertise(r: Request) -> Response:
    service = r.query["service"]
    _admit(r, service)
    if service == "git-upload-pack":
        refs = _upload_pack(r, "--advertise-refs")
    else:
        lines = [f"{sha} refs/heads/{name}" for name, sha in sorted(r.repo.branches.items())]
        first, *others = lines or [f"{ZERO} capabilities^{{}}"]
        lines = [f"{first}\0report-status delete-refs ofs-delta", *others]
        refs = b"".join(_packet(f"{line}\n") for line in lines) + FLUSH
    content = _packet(f"# service={service}\n") + FLUSH + refs
    return Response(content, media_type=f"application/x-{service}-advertisement")


@route("POST /{repo}/git-upload-pack")
def fetch(r: Request) -> Response:
    _admit(r, "git-upload-pack")
    return Response(_upload_pack(r), media_type="application/x-git-upload-pack-result")


@route("POST /{repo}/git-receive-pack")
def push(r: Request) -> Response:
    _admit(r, "git-receive-pack")
    stream, commands = io.BytesIO(r.content), []
    while size := int(stream.read(4), 16):
        words = stream.read(size - 4).partition(b"\0")[0].decode().split()
        if words[0] != "shallow":
            commands.append(words)
    if pack := stream.read():
        r.repo.git.git("unpack-objects", "-q", stdin=pack)
    report = ["unpack ok", *(_update(r, *command) for command in commands)]
    content = b"".join(_packet(f"{line}\n") for line in report) + FLUSH
    return Response(content, media_type="application/x-git-receive-pack-result")


def _update(r: Request, old: str, new: str, ref: str) -> str:
    branch, commit = ref.removeprefix("refs/heads/"), None if new == ZERO else new
    if branch == ref:
        return f"ng {ref} the stand-in takes only branches"
    if r.repo.branches.get(branch, ZERO) != old:
        return f"ng {ref} cannot lock ref"
    if reason := r.repo.objection(branch, commit, r.grant):
        return f"ng {ref} {reason}"
    r.repo.move(branch, commit, r.actor)
    return f"ok {ref}"
