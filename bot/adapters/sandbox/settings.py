"""What the operator decides about sandboxes."""

import re
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, field_validator
from pydantic_settings import NoDecode

from bot.settings import Environment

GIB = 2**30
PUBLIC_REGISTRIES = (
    "pypi.org",
    "files.pythonhosted.org",
    "registry.npmjs.org",
    "registry.yarnpkg.com",
    "proxy.golang.org",
    "sum.golang.org",
    "index.crates.io",
    "static.crates.io",
)
CERTIFICATE_VARIABLES = (
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "PIP_CERT",
    "NODE_EXTRA_CA_CERTS",
    "CARGO_HTTP_CAINFO",
    "GIT_SSL_CAINFO",
)
_HOST = re.compile(r"((\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*|\[[0-9a-f:]+\])(:\d{1,5})?")


def _split(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


_COMMAS = BeforeValidator(_split)


class SandboxSettings(Environment):
    sandbox: Literal["bubblewrap", "podman", "docker"] = Field(
        "bubblewrap", description="What runs sandboxes. A repository's `image` needs `podman` or `docker`."
    )
    sandbox_image: str | None = Field(
        None, description="With Podman or Docker, the image for repositories that name none."
    )
    sandbox_hosts: Annotated[list[str], NoDecode, _COMMAS] = Field(
        ["defaults"],
        description="Hosts that set-up and agents may reach, with commas between: `name`, `name:port` or "
        "`*.domain`. `defaults` stands for the PyPI, npm, Go and crates.io registries; `none` for none.",
    )
    sandbox_env: Annotated[list[str], NoDecode, _COMMAS] = Field(
        [],
        description="Variables of the worker to pass into sandboxes, such as `PIP_INDEX_URL`, with commas "
        "between. A repository's code can read them. The usual certificate variables are always passed.",
    )
    sandbox_toolchains: Annotated[list[Path], NoDecode, _COMMAS] = Field(
        [],
        description="More folders to show read-only in sandboxes, with commas between. "
        "The `bin` of each goes on PATH.",
    )
    sandbox_memory_gb: float = Field(4, gt=0, description="Memory for all of a sandbox's processes.")
    sandbox_processes: int = Field(1024, ge=16, description="Processes and threads in one sandbox.")
    sandbox_disk_gb: float = Field(10, gt=0, description="What one attempt, gate or set-up may write.")
    cache_gb: float = Field(20, gt=0, description="Size cap on mirrors and installed dependencies together.")

    @field_validator("sandbox_hosts")
    @classmethod
    def _hosts(cls, entries: list[str]) -> list[str]:
        for entry in entries:
            if not _HOST.fullmatch(entry.lower()) or urlsplit(f"//{entry}").port == 0:
                raise ValueError(f"{entry!r} is not `name`, `name:port` or `*.domain`")
        return [entry.lower() for entry in entries]

    @property
    def allowlist(self) -> list[str]:
        words = {"defaults": PUBLIC_REGISTRIES, "none": ()}
        return [host for entry in self.sandbox_hosts for host in words.get(entry, (entry,))]
