"""Eight weeks of ten teams' conversations, with seven questions about each team.

Arithmetic on the team's number spreads the facts evenly over the weeks, so no memory is favoured by
when things were said, and nothing is random.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from importlib.resources import files

import msgspec
from msgspec import Struct

from lattice.evaluation.transcripts import ScriptedConversation, Turn

WEEKS = 8
_EXCHANGES_A_WEEK = 3


class Question(Struct, frozen=True):
    """Evidence suffices when it holds every quotation in `needs`."""

    topic: str
    text: str
    needs: list[str]


class Corpus(Struct, frozen=True):
    today: datetime
    conversations: list[ScriptedConversation]
    questions: list[Question]


class _Profile(Struct, frozen=True):
    service: str
    decision: str
    reason: str
    why: str
    misspelt: str


class _Material(Struct, frozen=True):
    start: datetime
    today: datetime
    rooms: list[str]
    releases: list[str]
    small_talk: list[tuple[str, str]]
    teams: list[_Profile]


class _Story(Struct, frozen=True):
    """A question, and the turns that bear on it, by week."""

    question: Question
    turns: dict[int, Turn]


def build_corpus() -> Corpus:
    material = msgspec.toml.decode((files(__package__) / "teams.toml").read_bytes(), type=_Material)
    teams = [_Team(number, profile, material) for number, profile in enumerate(material.teams, 1)]
    conversations = [team.conversation(week) for team in teams for week in range(WEEKS)]
    questions = [question for team in teams for question in team.questions()]
    return Corpus(material.today, sorted(conversations, key=lambda c: c.start), questions)


class _Team:
    def __init__(self, number: int, profile: _Profile, material: _Material) -> None:
        self._number = number
        self._name = f"team-{number}"
        self._profile = profile
        self._material = material
        self._stories = [self._moves(), self._decision(), self._failure(), self._service(), self._releases()]

    def questions(self) -> Iterator[Question]:
        yield from (story.question for story in self._stories)
        yield Question("spelling", self._profile.misspelt, [self._profile.reason])
        meeting = self.conversation(self._week(3))
        asked = f"What did we work on on {meeting.start.day} {meeting.start:%B}?"
        yield Question("overview", asked, [meeting.turns[0].text])

    def conversation(self, week: int) -> ScriptedConversation:
        news = [story.turns[week] for story in self._stories if week in story.turns]
        talk = list(self._small_talk(week))
        return ScriptedConversation(
            f"{self._name}-week-{week + 1}", self._meeting(week), talk[:2] + news + talk[2:]
        )

    def _meeting(self, week: int) -> datetime:
        day, slot = divmod(self._number - 1, 2)
        return self._material.start + timedelta(weeks=week, days=day, hours=5 * slot)

    def _week(self, offset: int) -> int:
        return (self._number + offset) % WEEKS

    def _small_talk(self, week: int) -> Iterator[Turn]:
        exchanges = self._material.small_talk
        for count in range(week * _EXCHANGES_A_WEEK, (week + 1) * _EXCHANGES_A_WEEK):
            asked, answered = exchanges[(self._number + count) % len(exchanges)]
            blanks = {"team": self._name, "service": self._profile.service, "n": count + 3}
            yield Turn(user=asked.format_map(blanks))
            yield Turn(assistant=answered.format_map(blanks))

    def _moves(self) -> _Story:
        rooms = self._material.rooms
        first, second, third = (rooms[(self._number + 4 * move) % len(rooms)] for move in range(3))
        said = [
            f"The meeting room for {self._name} is {first}.",
            f"Correction: the {self._name} meeting room is now {second}.",
            # Half of the teams put their last move in the question's words, and half do not.
            f"{self._name} has moved again and meets in {third}."
            if self._number % 2
            else f"Another change: the meeting room for {self._name} is {third}.",
        ]
        weeks = sorted(self._week(offset) for offset in (0, 3, 5))
        turns = {w: Turn(user=text, fact=f"{self._name}-room") for w, text in zip(weeks, said, strict=True)}
        asked = f"What is the current meeting room for {self._name}?"
        return _Story(Question("correction", asked, said[-1:]), turns)

    def _decision(self) -> _Story:
        profile = self._profile
        turn = Turn(user=f"A decision for {self._name}. {profile.decision} {profile.reason}.")
        return _Story(Question("paraphrase", profile.why, [profile.reason]), {self._week(1): turn})

    def _failure(self) -> _Story:
        service, code = self._profile.service, f"E{4000 + 37 * self._number}"
        failure = f"error {code}: step {service}_schema_check found an unknown column"
        passing = f"@repeat 25 {service} build step {{n}} finished without error"
        turn = Turn(tool="Bash", input=f"make {service}", output=f"{passing}\n{failure}\n{passing}")
        return _Story(Question("tool-output", f"What was error {code}?", [failure]), {self._week(2): turn})

    def _service(self) -> _Story:
        owner = f"{self._name} owns the {self._profile.service} service"
        port = f"The {self._profile.service} service listens on port {8100 + 7 * self._number}"
        turns = {self._week(4): Turn(user=f"{owner}."), self._week(7): Turn(assistant=f"{port}.")}
        asked = f"Which port does the service that {self._name} owns listen on?"
        return _Story(Question("two-facts", asked, [owner, port]), turns)

    def _releases(self) -> _Story:
        said = [f"{self._name} shipped the {self._material.releases[self._week(w)]}" for w in range(WEEKS)]
        turns = {week: Turn(user=f"Today {text}.") for week, text in enumerate(said)}
        week = self._week(6)
        day = self._meeting(week)
        asked = f"What did {self._name} ship on {day.day} {day:%B}?"
        return _Story(Question("date", asked, [said[week]]), turns)
