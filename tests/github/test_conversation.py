"""Issues, comments and labels."""

import pytest

from bot.adapters.github import Gone, NotFound, Rejected, Transferred
from bot.adapters.github.screenshots import MAX_IMAGE_BYTES
from bot.core.errors import Fault, RetryLater
from bot.render.text import MAX_BODY

PNG = b"\x89PNG\r\n\x1a\n picture"


def ours(github, issue):
    return [comment.body.partition("\n")[2] for comment in issue.comments if comment.user is github.app.bot]


def test_a_status_comment_on_page_two_is_edited(github, repo, issue):
    for number in range(101):
        issue.comment(f"Me too, {number}")
    first = repo.comments.upsert(issue.number, "status", "Researching")
    second = repo.comments.upsert(issue.number, "status", "Judging")
    assert first.id == second.id
    assert ours(github, issue) == ["Judging"]
    assert len(repo.comments.on(issue.number)) == 102


def test_a_deleted_status_comment_is_posted_once_more(github, repo, issue):
    gone = repo.comments.upsert(issue.number, "status", "Researching")
    issue.comments[0].delete()
    repo.comments.upsert(issue.number, "status", "Judging", gone.id)
    repo.comments.upsert(issue.number, "status", "Done", gone.id)
    assert ours(github, issue) == ["Done"]


def test_a_status_comment_deleted_between_our_look_and_our_edit_is_posted_again(github, repo, issue):
    known = repo.comments.upsert(issue.number, "status", "Researching")
    github.faults.after("GET", r"/issues/comments/\d+$", issue.comments[0].delete)
    repo.comments.upsert(issue.number, "status", "Judging", known.id)
    assert ours(github, issue) == ["Judging"]


def test_the_same_status_again_costs_no_write(github, repo, issue):
    known = repo.comments.upsert(issue.number, "status", "Researching\n")
    repo.comments.upsert(issue.number, "status", "Researching", known.id)
    assert len(github.content_creating()) == 1


def test_a_marker_that_a_person_copied_or_that_we_quote_is_not_our_comment(github, repo, issue):
    copied = issue.comment("<!-- mab:status -->\nMine")
    repo.comments.post_once(issue.number, "answer", "You wrote <!-- mab:status -->")
    repo.comments.upsert(issue.number, "status", "Researching")
    assert copied.body.endswith("Mine")
    assert ours(github, issue) == ["You wrote <!-- mab:status -->", "Researching"]


@pytest.mark.parametrize("happened", [True, False])
def test_a_502_leaves_one_comment_whether_or_not_the_write_happened(github, repo, issue, happened):
    github.faults.fail("POST", "/comments$", after=happened)
    with pytest.raises(Fault, match="502"):
        repo.comments.post_once(issue.number, "verdict", "Ralph wins")
    repo.comments.post_once(issue.number, "verdict", "Ralph wins")
    assert ours(github, issue) == ["Ralph wins"]


def test_a_502_after_an_issue_was_filed_leaves_one_issue(github, repo, hosted):
    github.faults.fail("POST", "/issues$", after=True)
    with pytest.raises(Fault):
        repo.issues.create_once("feature:1", "Export", "As CSV")
    filed = repo.issues.create_once("feature:1", "Export", "As CSV")
    assert [each.number for each in hosted.issues] == [filed.number]


@pytest.mark.parametrize(("retry_after", "seconds"), [(7, 7), (None, 60)])
def test_a_secondary_limit_hands_the_wait_to_the_caller(github, repo, issue, retry_after, seconds):
    github.faults.limit("POST", "/comments$", retry_after=retry_after)
    with pytest.raises(RetryLater) as wait:
        repo.comments.post_once(issue.number, "verdict", "Ralph wins")
    assert wait.value.seconds == seconds
    assert len(github.content_creating()) == 1
    assert issue.comments == []


def test_a_limit_that_names_no_end_doubles_the_wait_until_a_write_gets_through(github, repo, issue):
    def wait(marker):
        github.faults.limit("POST", "/comments$")
        with pytest.raises(RetryLater) as limit:
            repo.comments.post_once(issue.number, marker, "Hello")
        return limit.value.seconds

    assert [wait("first") for _ in range(8)] == [60, 120, 240, 480, 960, 1920, 3600, 3600]
    repo.comments.post_once(issue.number, "first", "Hello")
    assert wait("second") == 60


def test_the_longest_body_fits_and_a_longer_one_is_refused_in_githubs_words(repo, issue):
    repo.comments.post_once(issue.number, "verdict:5000000001:7", "é" * MAX_BODY)
    with pytest.raises(Rejected, match="Body is too long"):
        repo.comments.post_once(issue.number, "other", "x" * 70_000)


def test_a_title_too_long_for_github_is_cut(repo):
    filed = repo.issues.create_once("feature:1", "Export " * 50, "As CSV")
    assert filed.title == ("Export " * 50)[:256]


def test_an_issue_that_a_maintainer_closed_is_not_filed_again(repo, hosted):
    number = repo.issues.create_once("feature:1", "Export", "As CSV").number
    hosted.issues[0].close("not_planned")
    found = repo.issues.create_once("feature:1", "Export", "As CSV")
    assert (found.number, found.state, found.state_reason) == (number, "closed", "not_planned")


def test_reactions_reach_issues_and_comments_once_and_skip_what_was_deleted(repo, issue):
    command, deleted = issue.comment("/mab approve"), issue.comment("/mab help")
    deleted.delete()
    repo.comments.react("issue", issue.number)
    for comment in (command, command, deleted):
        repo.comments.react("comment", comment.id)
    assert (issue.reactions, command.reactions) == (["eyes"], ["eyes"])


def test_labels_are_created_once_added_and_removed(repo, hosted, issue):
    for colour in ("5319e7", "000000"):
        repo.labels.ensure("mab: needs you/now", colour, "Waiting")
    repo.labels.add(issue.number, "mab: needs you/now", "bug")
    for _ in range(2):
        repo.labels.remove(issue.number, "mab: needs you/now")
    assert hosted.labels["mab: needs you/now"]["color"] == "5319e7"
    assert issue.labels == ["bug"]


def test_a_label_that_another_worker_creates_first_is_no_error(github, repo, hosted):
    github.faults.after("GET", "/labels/", lambda: hosted.label_named("MAB-RUN"))
    repo.labels.ensure("mab-run", "5319e7", "Start a run")
    assert list(hosted.labels) == ["MAB-RUN"]


def test_an_issue_is_read_even_if_its_author_has_left(repo, issue):
    issue.user = None
    assert repo.issues.get(issue.number).user.login == "ghost"


@pytest.mark.parametrize(("private", "error"), [(False, Transferred), (True, NotFound)])
def test_a_transferred_issue_is_not_followed(github, repo, issue, private, error):
    moved = issue.transfer(github.create_repo("acme/other", {"a": "a"}, private=private))
    with pytest.raises(error):
        repo.comments.post_once(issue.number, "status", "Researching")
    assert moved.comments == []


def test_a_deleted_issue_is_gone(repo, issue):
    issue.delete()
    with pytest.raises(Gone, match="deleted"):
        repo.issues.get(issue.number)


def test_only_attached_images_that_the_frozen_text_names_are_fetched(github, repo, hosted):
    shown, later = github.attach(PNG), github.attach(b"later")
    huge, page = github.attach(b"x" * (MAX_IMAGE_BYTES + 1)), github.attach(b"<svg/>", "image/svg+xml")
    text = f'![a]({huge}) ![b]({page}) <img width="9" src="{shown}">'
    issue = hosted.open_issue("Broken layout", text)
    issue.comment(f"![c]({later})")
    assert [image.content for image in repo.issues.screenshots(issue.number, text)] == [PNG]


def test_an_image_in_a_comment_on_page_two_is_fetched(github, repo, issue):
    for number in range(100):
        issue.comment(f"Me too, {number}")
    text = issue.comment(f"![a]({github.attach(PNG)})").body
    assert [image.content for image in repo.issues.screenshots(issue.number, text)] == [PNG]
