"""Days in other languages. They are known only so that none is taken for a reminder's text."""

import re

from nightref._parsing.time_words import END, lowered

_DAYS = {
    "monday": "montag lunes lundi lunedì segunda-feira maandag måndag mandag poniedziałek"
    " понедельник понеділок maanantaina",
    "tuesday": "dienstag martes mardi martedì terça terça-feira dinsdag tisdag tirsdag wtorek"
    " вторник вівторок tiistaina",
    "wednesday": "mittwoch miércoles mercredi mercoledì quarta quarta-feira woensdag onsdag środa"
    " środę среда среду середу keskiviikkona",
    "thursday": "donnerstag jueves jeudi giovedì quinta quinta-feira donderdag torsdag czwartek"
    " четверг четвер torstaina",
    "friday": "freitag viernes vendredi venerdì sexta sexta-feira vrijdag fredag piątek пятница"
    " пятницу п'ятницю perjantaina",
    "saturday": "samstag sonnabend sábado samedi sabato zaterdag lördag lørdag sobota sobotę"
    " суббота субботу суботу lauantaina",
    "sunday": "sonntag domingo dimanche domenica zondag söndag søndag niedziela niedzielę"
    " воскресенье неділю sunnuntaina",
    "tomorrow": "morgen mañana demain domani amanhã imorgon morgon imorgen jutro завтра huomenna",
    "in 2 days": "übermorgen après-demain dopodomani overmorgen övermorgon pojutrze послезавтра",
}
_MONTHS = {
    "Jan": "januar jänner enero janvier gennaio janeiro januari stycznia января",
    "Feb": "februar febrero février febbraio fevereiro februari lutego февраля",
    "Mar": "märz marzo mars março maart marts marca марта",
    "Apr": "april abril avril aprile kwietnia апреля",
    "May": "mai mayo maggio maio mei maj maja мая",
    "Jun": "juni junio juin giugno junho czerwca июня",
    "Jul": "juli julio juillet luglio julho lipca июля",
    "Aug": "agosto août augustus augusti sierpnia августа",
    "Sep": "septiembre septembre settembre setembro września сентября",
    "Oct": "oktober octubre octobre ottobre outubro października октября",
    "Nov": "noviembre novembre novembro listopada ноября",
    "Dec": "dezember diciembre décembre dicembre dezembro desember grudnia декабря",
}
_UNSPACED = dict(zip("月火水木金土日", _DAYS, strict=False))
_ENGLISH = {
    word: english for english, words in (_DAYS | _MONTHS).items() for word in lowered(words).split()
} | {f"{sign}曜": english for sign, english in _UNSPACED.items()}
_ENGLISH |= {"明日": "tomorrow", "明天": "tomorrow", "明後日": "in 2 days", "后天": "in 2 days"}
_BEFORE = lowered(
    "uhr uur h am den jeden nächsten kommenden diesen el los este cada próximo próxima pasado del"
    " le ce chaque il di ogni na no de depois op elke på i w we в во у"
)


def _any_of(words: str) -> str:
    return "|".join(sorted(lowered(words).split(), key=len, reverse=True))


FOREIGN_DAY = re.compile(
    rf"(?<!\w)(?P<before>(?:(?:{_any_of(_BEFORE)}),? ){{0,3}})"
    rf"(?:(?P<day>{_any_of(' '.join(_DAYS.values()))})(?:s|abend)?{END}"
    rf"|(?P<number>\d\d?)(?:\.|er)? ?(?:de )?(?P<month>{_any_of(' '.join(_MONTHS.values()))}){END}"
    rf"|(?P<unspaced>[{''.join(_UNSPACED)}]曜|明後?日|[明后]天)日?)"
)


def in_english(found: re.Match[str]) -> str:
    if found["month"]:
        return f"{found['number']} {_ENGLISH[found['month']]}"
    english = _ENGLISH[found["day"] or found["unspaced"]]
    if english == "tomorrow" and re.search("pasado|depois", found["before"]):
        return "in 2 days"
    return f"every {english}" if re.search("jeden|cada|los|chaque|ogni|elke", found[0]) else english
