"""The REST and GraphQL endpoints, by topic."""

from bot.demo.github.api import apps, checks, contents, git, graphql, issues, pulls

ROUTES = [route for topic in (apps, issues, pulls, git, checks, contents, graphql) for route in topic.route]
