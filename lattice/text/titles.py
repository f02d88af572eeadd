"""What can serve as a conversation's title: never a slash command, a tag or a placeholder."""

import re

_READ_CHARACTERS = 20_000
_REQUEST_WORDS = 4
_PLACEHOLDER = (
    r"(?i)\W*(?:(?:new|untitled|unnamed|empty|child)(?: (?:chat|session|conversation|thread|task|agent))?"
    r"(?: - \d{4}-\d\d-\d\dT[\d:.]+Z| \d+)?|no (?:prompt|title|content)|warmup|cli session)?\W*"
)
_SLASH_COMMAND = r"/[A-Za-z][\w:.-]*(?:\s|$)"
_ATTACHMENT = r"(?i)\[(?:image|audio|document|file|pasted (?:text|content))(?:[ :][^\]\n]{0,200})?\]"
_TAGGED = r"(?s)<([A-Za-z][\w:-]*)(?:\s[^<>]*)?(?:/>|>.*?</\1>)\s*"
_TAG = r"</?[A-Za-z][\w:-]*(?:\s[^<>]*)?/?>"


def name_or_none(title: str | None) -> str | None:
    """Returns the title that an agent gave, unless it only stands in for one, as "New chat" does.

    Some agents make a title by cutting the first message short, with its tags and all.
    """
    text = request_or_none(title) if title else None
    return None if text is None or re.fullmatch(_PLACEHOLDER, text) else text


def request_or_none(message: str) -> str | None:
    """Returns what a message asks, without its attachments and the tagged context that it opens with."""
    text = re.sub(_ATTACHMENT, "", message[:_READ_CHARACTERS]).strip()
    while tagged := re.match(_TAGGED, text):
        text = text[tagged.end() :]
    opens_cut_off_block = re.match(r"<\w+[_-][\w-]+[^<>]*>(?! )|<\w+>\n", text)
    return None if not text or opens_cut_off_block or re.match(_SLASH_COMMAND, text) else text


def without_tags(message: str) -> str | None:
    """Returns what is left of a message without its tags, for want of any better request.

    Of a slash command that is its argument, if it is long enough to be a request and no setting.
    """
    text = re.sub(_TAG, " ", message[:_READ_CHARACTERS]).strip()
    if command := re.match(_SLASH_COMMAND, text):
        argument = text[command.end() :]
        text = argument if len(argument.split()) >= _REQUEST_WORDS else ""
    return request_or_none(text)
