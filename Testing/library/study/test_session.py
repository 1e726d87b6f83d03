import pytest
from study_helpers import make_study

from annotationqc.errors import InputError
from annotationqc.study.session import RaterSession


@pytest.fixture
def folder(tmp_path):
    make_study(tmp_path, flagged=1, clean=1)
    return tmp_path / "study" / "raters" / "Ann"


def test_a_restart_resumes_at_the_first_unrated_item(folder):
    with RaterSession(folder) as session:
        assert (session.position, session.total, session.current.answer) == (0, 8, None)
        session.rate(None, comment="shadow")
        session.forward()
        session.rate(2, corrected=(1, 2, 3), corrected_in="fixed")
    with RaterSession(folder) as session:
        assert (session.position, session.done) == (1, 2)
        session.back()
        session.back()
        answer = session.current.answer
        assert (answer.status, answer.comment, answer.blinded) == ("cannot_assess", "shadow", True)
        session.forward()
        session.rate(4)
        assert session.position == 3
        session.back()
        assert session.current.answer.corrected == (1, 2, 3)


def test_a_skipped_item_comes_back_at_the_end(folder):
    with RaterSession(folder) as session:
        session.forward()
        for _ in range(session.total - 1):
            session.rate(3)
        assert (session.position, session.finished) == (0, False)


def test_a_finished_study_opens_and_a_rating_can_be_changed(folder):
    with RaterSession(folder) as session:
        while not session.finished:
            session.rate(3)
    with RaterSession(folder) as session:
        assert session.finished
        session.back()
        session.rate(1)
        assert (session.current.answer.rating, session.done) == (1, session.total)


def test_the_wrong_folder_gets_directions(folder):
    for wrong in (folder.parent, folder.parent.parent):
        with pytest.raises(InputError, match="Choose your own folder within it: Ann, Bo"):
            RaterSession(wrong)
    with pytest.raises(InputError, match="not a rater's study folder"):
        RaterSession(folder / "images")
