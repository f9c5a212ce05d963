"""Comments that people write in files that code rewrites."""

from arc_jupyter import Study, lessons, wiki
from arc_jupyter.schema.memory import Lesson
from tests.support.studies import new_study


def test_a_wiki_page_keeps_the_comments_among_its_properties():
    name = wiki().write("idea", "Issue #12 in C#")
    path = wiki().path(wiki().page(name))
    path.write_text(
        path.read_text().replace("status: open", "# Ask Ana # soon\nstatus: open  # for now\ncolour: '#f00'")
    )

    for text in ("A finding.", "Another."):
        wiki().write("idea", "Issue #12 in C#", text)

    assert [line for line in path.read_text().splitlines() if line.startswith("#")] == ["# Ask Ana # soon", "# for now"]
    assert wiki().page(name).title == "Issue #12 in C#"


def test_a_lesson_and_a_studys_settings_keep_their_comments(tmp_path, arc_home):
    (lesson,) = lessons().add(Lesson(problem="Run #3 leaked.", mitigation="Split first.", category="experiment"))
    new_study(tmp_path)
    files = [arc_home / "lessons" / f"{lesson.id}.toml", tmp_path / "study.toml"]
    for path in files:
        path.write_text(f"{path.read_text()}# Agreed on Monday\n")

    lessons().pin(lesson.id)
    Study(tmp_path, max_tokens=5000)

    assert all(path.read_text().startswith("# Agreed on Monday\n") for path in files)
    assert lessons().get(lesson.id).pinned
