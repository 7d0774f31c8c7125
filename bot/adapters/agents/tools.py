"""The built-in agent's tools. Each acts inside the sandbox, and answers a mistake in words."""

from abc import abstractmethod

from pydantic import Field

from bot.adapters.agents.session import Ended, Session
from bot.adapters.agents.transcript import shortened
from bot.adapters.sandbox import Workspace
from bot.core.base import Frozen

MAX_OUTPUT = 16_000
MAX_EDITED_BYTES = 2**22
LONG_OUTPUT_FILE = f"{Workspace.SCRATCH}/long-output.txt"


class Tool(Frozen):
    @abstractmethod
    def use(self, session: Session) -> str: ...


class Shell(Tool):
    """Run a bash command at the root of the clone."""

    command: str
    seconds: int = Field(300, gt=0, description="The command is killed after this long.")

    def use(self, session: Session) -> str:
        done = session.run(self.command, self.seconds)
        lines = [shortened(done.output, MAX_OUTPUT).rstrip()]
        if len(done.output) > MAX_OUTPUT:
            session.workspace.write(LONG_OUTPUT_FILE, done.output)
            lines.append(f"[More of this output is in {LONG_OUTPUT_FILE}]")
        if done.refused_hosts:
            lines.append(f"[The sandbox may not reach {', '.join(done.refused_hosts)}]")
        lines.append(f"[Killed after {self.seconds} s]" if done.limit else f"[Exit code {done.exit_code}]")
        return "\n".join(filter(None, lines))


class Write(Tool):
    """Create a file, or replace all of it."""

    path: str
    content: str

    def use(self, session: Session) -> str:
        session.workspace.write(self.path, self.content)
        return "Written."


class Edit(Tool):
    """Replace a passage of a file. `old` must occur exactly once, with the same whitespace."""

    path: str
    old: str = Field(min_length=1)
    new: str

    def use(self, session: Session) -> str:
        content = session.workspace.read(self.path, MAX_EDITED_BYTES + 1)
        if content is None:
            return f"There is no file {self.path}."
        if len(content) > MAX_EDITED_BYTES:
            return f"{self.path} is too large for this tool. Use the shell."
        old, new = self.old.encode(), self.new.encode()
        if content.count(b"\r\n") == content.count(b"\n") > 0:
            old, new = (text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for text in (old, new))
        if (count := content.count(old)) != 1:
            return f"Nothing was changed: `old` occurs {count} times in {self.path}."
        session.workspace.write(self.path, content.replace(old, new))
        return "Edited."


class GiveUp(Tool):
    """Stop, and tell a maintainer why the task cannot be done as specified."""

    reason: str = Field(min_length=1)

    def use(self, session: Session) -> str:
        raise Ended("gave_up", self.reason)


TOOLS: dict[str, type[Tool]] = {"shell": Shell, "edit": Edit, "write": Write, "give_up": GiveUp}
