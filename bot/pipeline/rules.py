"""Reads a repository's rules at one commit, within the operator's limits."""

from bot.adapters.agents import agent_problems
from bot.adapters.git import SUBMODULE_MODE, Mirror
from bot.adapters.model import missing_settings
from bot.core.config import Arm, Config
from bot.core.errors import BadInput
from bot.core.formats.config import read_config
from bot.core.markdown import visible_text
from bot.core.project import detect
from bot.core.run import Rules
from bot.pipeline.context import Context
from bot.settings import Settings, require

CONFIG_PATH = ".github/mab.yml"
CONFIG_PATHS = (CONFIG_PATH, ".github/mab.yaml")
CONVENTION_FILES = (
    "agents.md",
    "claude.md",
    "contributing.md",
    ".github/contributing.md",
    "docs/contributing.md",
)
TEMPLATE_FILES = tuple(f"{folder}pull_request_template.md" for folder in (".github/", "", "docs/"))
MAX_CONVENTION_CHARACTERS = 12_000


def decoded(content: bytes, name: str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise BadInput(f"{name}: not UTF-8 text (byte {error.start}); save it as UTF-8") from error


def config_at(mirror: Mirror, commit: str, defaults: str | None = None) -> Config:
    listed = (
        mirror.git("ls-tree", "-z", "--name-only", commit, ".github/").decode(errors="replace").split("\0")
    )
    names = [path for path in listed if path.lower() in CONFIG_PATHS]
    if len(names) > 1:
        raise BadInput(f"{' and '.join(names)} both exist; keep {CONFIG_PATH}")
    if not names:
        return read_config("", CONFIG_PATH, defaults)
    return read_config(decoded(mirror.read(commit, names[0]) or b"", names[0]), names[0], defaults)


def config_on_github(ctx: Context, commit: str) -> Config:
    shared = ctx.services.github.organisation_file(ctx.github, CONFIG_PATH)
    defaults = None if shared is None else decoded(shared, f"the organisation's {CONFIG_PATH}")
    return config_at(ctx.mirror, commit, defaults)


def _default_arms(settings: Settings) -> list[Arm]:
    arms = [Arm(name="superpowers", strategy="superpowers"), Arm(name="ralph", strategy="ralph")]
    return (
        [*arms, Arm(name="ralph-cheap", strategy="ralph", model=settings.cheap_model)]
        if settings.cheap_model
        else arms
    )


def _within_limits(config: Config, settings: Settings) -> Config:
    budget = config.budget
    limited = {
        "run_usd": min(budget.run_usd, settings.max_run_usd),
        "attempt_minutes": min(budget.attempt_minutes, settings.max_attempt_minutes),
    }
    return config.model_copy(update={"budget": budget.model_copy(update=limited)})


def read_rules(mirror: Mirror, branch: str, commit: str, config: Config, settings: Settings) -> Rules:
    files = mirror.files(commit)
    by_lower_name = {path.lower(): path for path in files}

    def texts(names: tuple[str, ...]) -> dict[str, str]:
        paths = [by_lower_name[name] for name in names if name in by_lower_name]
        contents = mirror.blobs(files[path].blob for path in paths) if paths else []
        return {
            path: (content or b"").decode("utf-8-sig", "replace")
            for path, content in zip(paths, contents, strict=True)
        }

    project = detect(files, lambda path: mirror.read(commit, path))
    conventions = [
        f"From {path}:\n{visible_text(text[:MAX_CONVENTION_CHARACTERS])}"
        for path, text in texts(CONVENTION_FILES).items()
    ]
    attributes = "\n".join(texts((".gitattributes",)).values()).splitlines()
    large_files = [
        line.split()[0] for line in attributes if "filter=lfs" in line and not line.startswith("#")
    ]
    return Rules(
        branch=branch,
        commit=commit,
        config=_within_limits(config, settings),
        setup=project.setup if config.setup is None else config.setup,
        gate=project.gate if config.gate is None else config.gate,
        arms=config.arms or _default_arms(settings),
        model=settings.model,
        languages=project.languages,
        conventions="\n\n".join(conventions),
        recent_subjects=mirror.git("log", "-10", "--no-merges", "--format=%s", commit)
        .decode(errors="replace")
        .splitlines(),
        pull_template=next(iter(texts(TEMPLATE_FILES).values()), "")[:MAX_CONVENTION_CHARACTERS],
        pointers=[f"/{path}" for path, entry in files.items() if entry.mode == SUBMODULE_MODE] + large_files,
    )


def check_means(rules: Rules, *, needs_model: bool) -> None:
    """Refuse before any spend what could only fail later, naming everything that is missing at once."""
    thinking = [rules.model_of(arm) for arm in rules.arms if arm.command is None]
    named = {rules.model, rules.config.judge_model, *(arm.model for arm in rules.arms)}
    missing = ["MAB_MODEL"] if None in thinking or (needs_model and rules.model is None) else []
    require(sorted({*missing, *(name for model in named if model for name in missing_settings(model))}))
    if problems := agent_problems(rules.arms, rules.model):
        raise BadInput("\n".join(problems))
