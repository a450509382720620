"""Reading back what a story has kept, and the searches that each kind of database must pass."""

from nightref._features.story.reading import Posted, search, whole
from nightref._game.entries import Edition
from nightref._game.view import View
from nightref._parsing.search import Query
from nightref.adapter import plain_text

POSTS = [
    "Zoë orders a CAFÉ crème in Łódź.",
    "我们在地下室找到了一把钥匙。",
    "彼女はランタンを高く掲げた。",
    "그녀는 등불을 들었다",
    "Ёжик нашёл ФОНАРИК",
    "वह किताब पढ़ती है",
    "The lanterns are near, and not lit: 100% dark in room 12.",
]
FINDS = {
    "zoe cafe CREME lodz": [0],
    "caf\u0065\u0301": [0],
    "钥匙": [1],
    "地下室 钥匙": [1],
    "匙": [1],
    "地室": [],
    "ランタン": [2],
    "ﾗﾝﾀﾝ": [2],
    "掲げ": [2],
    "등불": [3],
    "ежик фонар": [4],
    "किताब": [5],
    "lantern": [6],
    "antern": [],
    "room 12": [6],
    "room 123": [],
    "NEAR(lanterns AND": [6],
    'NOT "lit* -dark ^room:': [6],
    "lanterns OR cafe": [],
    "100%' & \\ | !": [6],
}


def view(tables, *, gm=False):
    return View(tables.stage.services.campaign(1, to_read=True), Edition(gm), tables.stage.now)


def posts(tables):
    return [piece for piece in whole(view(tables)) if isinstance(piece, Posted)]


def kept(tables):
    return [plain_text(post.spans) for post in posts(tables)]


def found(tables, words):
    return [hit.excerpt for hit in search(view(tables), Query(words))]


def check_searches(tables):
    """Before the posts are in the index, and after."""
    for text in POSTS:
        tables.say("ida", text)
    wanted = {words: [POSTS[n] for n in numbers] for words, numbers in FINDS.items()}
    assert {words: found(tables, words) for words in FINDS} == wanted
    assert "crème" in tables.say("bram", "!find creme").text
    assert tables.store.index.end(1) == posts(tables)[-1].spot
    assert {words: found(tables, words) for words in FINDS} == wanted
