"""The same pieces of work, asked for and refused in many wordings. All of it is model-written.

In conversations a refusal nearly always comes with a request for something else. From those alone
a head learns that naming a piece of work is asking for it.
"""

import random
from collections.abc import Iterator

from ways_runtime.library.labels import Turn

_TIDY_SHARE = 0.4
# Each as a command, as an activity and as a thing.
_WORK = """
    commit | committing | the commit
    commit this | committing it | commits
    push it | pushing | the push
    open a PR | opening a PR | the pull request
    merge the branch | merging | the merge
    rebase | rebasing it | a rebase
    write tests | writing tests for it | tests
    add unit tests | testing this | the unit tests
    deploy | deploying to staging | the deploy
    cut a release | releasing | the release
    refactor this | refactoring the module | the refactor
    write a migration | migrating the table | the migration
    upgrade the packages | bumping dependencies | the version bump
    update the changelog | updating the changelog | a changelog entry
    write the docs | documenting it | the readme
    add a cache | caching it | caching
    add logging | logging that | more logs
    write a Dockerfile | containerising it | the docker image
    profile it | optimising the query | benchmarks
    set up CI | touching the pipeline | the CI job
    add a feature flag | flagging it | the feature flag
    translate the strings | translating it | translations
    add retries | retrying | the retry logic
    draw a diagram | drawing it | a diagram
    file a ticket | filing an issue | the ticket
    review the diff | reviewing it | a code review
    add an index | indexing that column | the index
    add type hints | annotating the types | type annotations
    make a plan | planning it out | a plan
    rotate the keys | rotating the token | the key rotation
    delete the old files | deleting anything | the cleanup
    send the invoice | invoicing them | the invoice
    book the room | booking it | the booking
    draft the contract | drafting it | the contract
    email the client | emailing them | the email
    order more stock | reordering | the order
"""
_REFUSALS = """
    don't {do} | do not {do} | dont {do} | please don't {do} | never {do} | no, don't {do} yet
    don't {do} for now | you must not {do} | you shouldn't {do} | you don't have to {do}
    we don't need to {do} | no need to {do} | there is no need to {do} | there's no reason to {do}
    let's not {do} | we won't {do} today | we're not going to {do} | I don't want you to {do}
    I'd rather not {do} | I would prefer that you didn't {do} | better not {do}
    it's too early to {do} | not the time to {do} | I didn't ask you to {do} | I'll {do} myself
    we can {do} some other day | don't bother to {do} | I've decided not to {do}
    you aren't allowed to {do} | no way we {do} now | hold off on {doing}
    hold off {doing} for now | refrain from {doing} | avoid {doing} | please avoid {doing} here
    stop {doing} | quit {doing} | don't bother {doing} | no {doing} | forget about {doing}
    skip {doing} | stay away from {doing} | wait before {doing} | no point {doing}
    it's not worth {doing} | {doing} can wait | {doing} is not needed | {doing} isn't necessary
    leave {doing} to me | we're not {doing} | stop short of {doing} | don't worry about {doing}
    I'm against {doing} | let's put off {doing} | no more {doing} | skip {thing}
    let's skip {thing} this time | forget {thing} | never mind {thing} | drop the idea of {thing}
    cancel {thing} | scrap {thing} | postpone {thing} | park {thing} | shelve {thing} for now
    leave out {thing} | leave {thing} for later | leave {thing} alone | no need for {thing}
    we can do without {thing} | I don't want {thing} | we don't need {thing} | pass on {thing}
    {thing} can wait | {thing} is out of scope | not {thing}, not now | nope, not {thing}
    I'll handle {thing} myself | call off {thing} | put {thing} on hold | {thing}? no thanks
    nothing about {thing} today | {thing} is unnecessary | {thing} is overkill | defer {thing}
"""
_REQUESTS = """
    {do} | please {do} | now {do} | can you {do}? | let's {do} | go ahead and {do} | ok, {do}
    we need to {do} | I want you to {do} | I'd like you to {do} | time to {do} | you should {do}
    just {do} for now | {do} today | there is a need to {do} | I've decided to {do} | better {do}
    we're going to {do} | you have to {do} | start {doing} | how about {doing}?
    would you mind {doing}? | it's worth {doing} | get on with {thing} | do {thing} next
    I want {thing} | we need {thing} | take care of {thing} | handle {thing} for me
    {thing} please | finish {thing}
"""
# These sound like refusals, and are none.
_INSISTENT_REQUESTS = """
    don't forget to {do} | do not forget {thing} | never forget to {do} | don't skip {thing}
    do not leave out {thing} | why not {do}? | why don't you {do} | you forgot to {do}
    you didn't {do}, please do | you still haven't done {thing} | don't wait, {do}
    stop talking and {do} | no need to ask, just {do} | {do} without asking me | no, {do} first
    wait, {do} first | never mind that, {do} | forget what I said and {do} | {thing} can't wait
    we can't skip {thing} | we can't ship without {thing} | don't stop until {thing} is done
    I don't mind if you {do} | can't you {do}? | {do}, don't ask | skip the explanation and {do}
    no more delay, {do}
"""
_QUESTIONS = """
    is there a way to {do}? | is there a problem with {thing}? | is {thing} ready?
    is it safe to {do}? | how long would {thing} take? | is {thing} realistic? | should we {do}?
    how do I {do}? | what is wrong with {thing}? | why is {thing} so slow?
    are we {doing} the right way?
"""
_REPORTS = """
    {thing} is broken | {thing} is failing on main | {thing} is a mess | {thing} is urgent
    {thing} is not working | {thing} isn't finished | we have a problem with {thing}
    there is a bug in {thing} | {doing} is slow
    {doing} didn't work | I can't {do} | it won't let me {do} | {thing} went wrong on Friday
"""


def reworded_turns() -> Iterator[Turn]:
    chooser = random.Random(0)
    work = [
        dict(zip(("do", "doing", "thing"), _items(line), strict=True))
        for line in _WORK.strip().splitlines()
    ]
    for act, wordings in (
        ("refusal", _REFUSALS),
        ("request", _REQUESTS),
        ("request", _INSISTENT_REQUESTS),
        ("question", _QUESTIONS),
        ("fault", _REPORTS),
    ):
        for wording in _items(wordings):
            for piece in work:
                text = wording.format(**piece)
                if chooser.random() < _TIDY_SHARE:
                    text = f"{text[0].upper()}{text[1:]}{'.' * text[-1].isalpha()}"
                yield Turn(text, (), acts=(act,), split="train")


def _items(text: str) -> list[str]:
    return [item.strip() for line in text.strip().splitlines() for item in line.split("|")]
