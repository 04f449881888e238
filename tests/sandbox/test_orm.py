"""SQLAlchemy sessions and instances: questions, secrets and changes."""

import functools

import pytest
import sqlalchemy as sa
from sqlalchemy import orm

import semobj
from semobj.changes.rehearsal import rehearse
from semobj.config import Settings
from semobj.errors import EvaluationError, SecretUsed
from semobj.objects.sketch import sketch
from semobj.sandbox.masked import run_masked
from semobj.sandbox.program import run_program


class Base(orm.DeclarativeBase):
    pass


class Writer(Base):
    __tablename__ = "writers"
    id = sa.Column(sa.Integer, primary_key=True)
    name = sa.Column(sa.String)
    password = sa.Column(sa.String)
    posts = orm.relationship("Post", back_populates="writer", cascade="all")


class Post(Base):
    __tablename__ = "posts"
    id = sa.Column(sa.Integer, primary_key=True)
    publication_year = sa.Column(sa.Integer)
    writer_id = sa.Column(sa.ForeignKey("writers.id"))
    writer = orm.relationship(Writer, back_populates="posts")


@pytest.fixture
def session(request, tmp_path):
    engine = sa.create_engine(getattr(request, "param", f"sqlite:///{tmp_path}/blog.db"))
    Base.metadata.create_all(engine)
    with orm.Session(engine) as session:
        posts = [Post(publication_year=year) for year in (2001, 2002)]
        session.add(Writer(name="ann", password="".join(["Zq7", "vX9w"]), posts=posts))
        session.commit()
        session.expunge_all()
        yield session
    engine.dispose()


@pytest.fixture(params=[None, "copy"], ids=["default", "copy"])
def settings(request):
    return Settings(isolation=request.param, timeout=60)


def run(code, subject, settings=None):
    job = functools.partial(run_program, code)
    return run_masked(job, {"obj": subject}, settings or semobj.config.current(), live=True).value


def years(session):
    return [post.publication_year for post in session.query(Post)]


@pytest.mark.parametrize("session", ["sqlite://"], indirect=True)
def test_rows_come_back_as_named_tuples_and_dicts(session, settings):
    session.execute(sa.text("update posts set publication_year = 1999 where id = 1"))
    code = """import sqlalchemy
query = sqlalchemy.text("select id, publication_year as year from posts")
obj.execute(query).all(), obj.execute(query).mappings().first()"""
    rows, first = run(code, session, settings)
    assert rows == [(1, 1999), (2, 2002)]
    assert rows[1].year == 2002
    assert first == {"id": 1, "year": 1999}


def test_an_instance_that_the_code_loads_is_the_sessions_own(session, settings):
    post = session.get(Post, 1)
    writer, posts, name = run("obj.writer, list(obj.writer.posts), obj.writer.name", post, settings)
    assert writer is post.writer
    assert (name, writer.password) == ("ann", "Zq7vX9w")
    assert posts == writer.posts


def test_a_query_counts_and_is_sketched(session):
    assert run("obj.filter_by(publication_year=2002).count()", session.query(Post)) == 1
    assert "obj.count()  # 2" in sketch({"obj": session.query(Post)}).text


def test_an_engine_shows_its_tables_and_their_names_come_back_as_text(session):
    assert "TABLE posts:  # 2 rows" in sketch({"obj": session.bind}).text
    code = "import sqlalchemy\nname = sqlalchemy.quoted_name('Posts', None)\nname.lower()\nname"
    assert run(code, session.bind) == "Posts"


def test_an_instance_that_only_the_code_stored_does_not_come_back(session):
    code = (
        "obj.writer.posts.append(type(obj)())\nobj._sa_instance_state.session.flush()\nobj.writer.posts[-1]"
    )
    with pytest.raises(EvaluationError, match=r"only the code has stored|Refused"):
        run(code, session.get(Post, 1))
    assert years(session) == [2001, 2002]


def test_a_secret_column_is_not_read_through_a_relationship_or_a_session(session):
    post = session.get(Post, 1)
    filtered = "obj._sa_instance_state.session.query(type(obj.writer)).filter_by(password='x').count()"
    for code in ["obj.writer.password[:2]", "obj.writer.password", filtered]:
        with pytest.raises(SecretUsed):
            run(code, post)
    writer = post.writer
    with pytest.raises(SecretUsed):
        run("[getattr(one, 'password', 'xx')[:2] for one in obj.identity_map.values()]", session)
    session.expire(writer)
    assert run("obj.name", writer) == "ann"
    with pytest.raises(SecretUsed):
        run("obj.password[:2]", writer)


@pytest.mark.parametrize(
    ("settings", "ending"),
    [(None, ""), (None, "\nobj._sa_instance_state.session.commit()"), ("copy", "")],
    indirect=["settings"],
)
def test_a_change_is_previewed_as_rows_and_undone(session, settings, ending):
    post = session.get(Post, 1)
    change = rehearse("obj.publication_year += 10" + ending, {"obj": post}, settings)
    assert change.diff == "posts[1].publication_year: 2001 -> 2011"
    assert years(session) == [2001, 2002]
    change.apply()
    assert post.publication_year == 2011
    change.undo()
    assert years(session) == [2001, 2002]


def test_a_change_by_sql_keeps_edits_that_were_made_since(session):
    post = session.get(Post, 1)
    writer = post.writer
    code = "import sqlalchemy\nobj.execute(sqlalchemy.text('update posts set publication_year = 5'))"
    change = rehearse(code, {"obj": session}, semobj.config.current())
    writer.name = "anne"
    change.apply()
    assert (post.publication_year, writer.name) == (5, "anne")


def test_unflushed_edits_and_unstored_instances_need_a_real_run(session):
    post = session.get(Post, 1)
    session.add(Post(publication_year=2003))
    change = rehearse("obj.publication_year = 7", {"obj": post}, semobj.config.current())
    assert "flush()" in change.effects[0]
    change.apply(allow_effects=True)
    assert years(session) == [7, 2002, 2003]
    change = rehearse("obj.publication_year = 7", {"obj": Post()}, semobj.config.current())
    assert "no session has stored" in change.effects[0]


@pytest.mark.parametrize("is_connected", [True, False])
def test_a_question_sees_unflushed_edits_and_leaves_them_unflushed(session, is_connected):
    if not is_connected:
        session.bind.dispose()
    session.add(pending := Post(publication_year=2003))
    assert run("obj.query(type(next(iter(obj.new)))).count()", session) == 3
    assert list(session.new) == [pending]
    session.rollback()
    assert years(session) == [2001, 2002]
