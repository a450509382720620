"""Pictures on their way out. A letter holds only the key, and gets the rest when it is sent."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from nightref._base.messages import Parcel
from nightref._base.sentences import Sentence
from nightref._base.spans import Span, pictures_in
from nightref._game.services import Services
from nightref._store.mail import Letter

_GONE = Sentence("(There was a picture, which is no longer kept.)")
_REVOKED = Sentence("(There was a picture, whose link has been revoked. Ask for it again.)")
_NO_WAY = Sentence("(There is a picture, which this network cannot carry, and the page is off.)")


def one_picture_each(spans: list[Span]) -> Iterator[list[Span]]:
    """A message in pieces, each but the last of which ends in its picture."""
    ends = [place + 1 for place, span in enumerate(spans) if span.style == "picture"][:-1]
    for start, end in zip([0, *ends], [*ends, len(spans)], strict=True):
        yield _without_leading_space(spans[start:end]) if start else spans[:end]


def with_picture(services: Services, letter: Letter) -> Parcel:
    """The letter's parcel, with any picture as a file, or else a link, or else the reason."""
    parcel, pictures = letter.parcel, services.store.pictures
    if letter.campaign is None:
        return parcel
    campaign, (key,) = letter.campaign, pictures_in(parcel.spans)
    place = next(n for n, span in enumerate(parcel.spans) if span.style == "picture")
    before, after = parcel.spans[:place], parcel.spans[place + 1 :]
    if not pictures.has(campaign, key):
        words = _GONE
    elif services.networks[letter.network].takes_files:
        caption = *_without_trailing_space(before), *after
        spans = tuple(_without_leading_space(caption))
        return replace(parcel, spans=spans, file=pictures.read(campaign, key))
    elif token := pictures.token(campaign, key):
        urls = (adapter.picture_url(token) for adapter in services.networks.values())
        words = next((Sentence("Picture: {url}", url=url) for url in urls if url), _NO_WAY)
    else:
        words = _REVOKED
    return replace(parcel, spans=(*before, Span(str(words)), *after))


def _without_leading_space(spans: Sequence[Span]) -> list[Span]:
    for place, span in enumerate(spans):
        if text := span.text.lstrip():
            return [span._replace(text=text), *spans[place + 1 :]]
    return []


def _without_trailing_space(spans: Sequence[Span]) -> list[Span]:
    for place, span in reversed(list(enumerate(spans))):
        if text := span.text.rstrip():
            return [*spans[:place], span._replace(text=text)]
    return []
