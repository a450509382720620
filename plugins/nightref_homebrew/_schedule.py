"""The effects that a file schedules under `[posts]`.

Their timers run on the game's clock, so a pause holds them.
"""

from nightref import Ruleset, fold
from nightref_homebrew._effects import apply
from nightref_homebrew._game import FileGame
from nightref_homebrew._moment import Moment
from nightref_homebrew._state import Play


class Schedule:
    def __init__(self, game: FileGame, rules: Ruleset) -> None:
        self._posts = posts = {fold(name): post for name, post in game.file.posts.items()}

        @rules.timer
        def post(t: Play, key: str) -> None:
            moment = Moment.now(game, t, None)
            if moment.allows(posts[key]):
                apply(moment, posts[key], key)
            t.after(posts[key].every, post, key)

        self._timer = post

    def update(self, t: Play, *, in_scene: bool) -> None:
        """Set the timers that should be running and are not, and stop those that should not be."""
        due = {
            key: f"{post.during} {post.after} {post.every}"
            for key, post in self._posts.items()
            if in_scene or post.during == "campaign"
        }
        for key in t.state.posts.keys() - due.keys():
            t.after(None, self._timer, key)
        for key, schedule in due.items():
            if t.state.posts.get(key) != schedule:
                t.after(self._posts[key].after or self._posts[key].every, self._timer, key)
        t.state.posts = due
