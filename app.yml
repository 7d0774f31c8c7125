# The GitHub App's manifest. The set-up page adds this installation's addresses.
name: mab-bot
description: Races coding agents on an issue, and opens a pull request with the evidence.
public: false

# Without `workflows`, GitHub itself refuses any change of ours to .github/workflows/.
default_permissions:
  metadata: read        # a repository's name, and whether a person may write to it
  contents: write       # clone, commit to our own branches, merge an approved lesson
  issues: write         # comments, labels, reactions and roadmap issues
  pull_requests: write  # open pull requests and answer reviews
  checks: write         # publish the gates, and read failed checks
  statuses: read        # failures of CI that reports commit statuses
  actions: read         # logs of failed jobs

# GitHub sends installation events to every App unasked.
default_events:
  - issues                       # the label starts a run; closing stops it
  - issue_comment                # commands
  - pull_request                 # a merge or a close settles the outcome
  - pull_request_review          # requested changes, and approval of a lesson
  - pull_request_review_comment  # commands in review threads
  - check_suite                  # failed checks start a repair
  - status                       # so do failed commit statuses
  - push                         # a revert corrects the outcome
