"""Gives a program in the sandbox its arm's model, without the key and within the budget."""

from bot.adapters.agents.gateway.relay import Gateway

__all__ = ["Gateway"]
