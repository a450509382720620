"""The rows that the step to format 3 rewrites, on PostgreSQL."""

from nightref._features.story.posts import Posts
from nightref._store import Store, migrations
from tests.saved_data.test_mid_play import from_postgres
from tests.support.pictures import photos


def test_pictures_and_posts_are_upgraded(tmp_path, request, monkeypatch):
    config, (plain, photo) = from_postgres(tmp_path, request), photos()["red.jpg"]
    with monkeypatch.context() as patched:
        patched.setattr(migrations, "STEPS", migrations.STEPS[:1])
        with config.open_database(writer=True) as database, database.transaction():
            for campaign in (1, 2):
                picture = "INSERT INTO picture VALUES (?, 'key', 0, 9, 'image/jpeg', 3, 2, ?)"
                database.run(picture, campaign, photo)
            post = "INSERT INTO post VALUES (1, 1, 1, 0, 1, NULL, NULL, ?)"
            database.run(post, '{"text":["||Hush||"]}')
    # This store has recorded today's tables as its own, so it cannot be backed up as it is.
    monkeypatch.setattr(type(database), "back_up", lambda *_: None)
    with config.open_database(writer=True) as database:
        store = Store(database)
        assert [store.pictures.read(id, "key").content for id in (1, 2)] == [plain] * 2
        assert database.value("SELECT count(*) FROM image") == 1
        assert next(Posts(store).oldest_first(1)).body == {"text": [["Hush", "spoiler"]]}
        assert store.tallies.of_player(1, 1) > 0
