"""The ways work can stop. The engine decides what to do from the type alone."""


class BadInput(Exception):
    """Something a person gave us is wrong. The message names the file or setting, and the cause."""


class Refused(Exception):
    """An outside party said no for good, so trying again cannot help."""


class Fault(Exception):
    """A passing failure of ours or of a provider. It is retried and counts against no arm."""


class RetryLater(Fault):
    """An outside party asked us to wait. The step gives up its worker until then."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class OverBudget(Exception):
    """A model call would pass a cap. `scope` is attempt, run, month or operator."""

    def __init__(self, message: str, scope: str) -> None:
        super().__init__(message)
        self.scope = scope


class Cancelled(Exception):
    """The run was cancelled, or this worker no longer holds the step."""
