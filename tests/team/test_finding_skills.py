import sys

import pytest

from assistant.team.skills import MAX_DESCRIPTION, MAX_SKILLS, find_skills
from tests.support.skills import add_skill


def skill_with(head):
    return f"---\n{head}\n---\nSign as Sam.\n"


@pytest.mark.parametrize(
    ("head", "name", "description"),
    [
        ("name: Sign_Off 2\ndescription: Ends mail.", "Sign_Off 2", "Ends mail."),
        ('description:\xa0"Ends mail."', "folder", "Ends mail."),
        ("name: no # why not\ndescription: 2048", "no", "2048"),
        ("description: Use when: it is #1,\n  or: it's late", "folder", None),
        ('description: "Use when: it is #1, or: it\'s late" # quoted', "folder", None),
        ("description: >-\n\tUse when: it is #1,\n\n\tor: it's late\nlicense: MIT", "folder", None),
        ('  name: mail\n  description: "Mail \\ud83d\\udce7"', "mail", "Mail 📧"),
        (
            'metadata:\n{\n  "openclaw": {"name": "x",},\n}\nhint: [a] [b]\ndescription: 签名',
            "folder",
            "签名",
        ),
        (f"description: {'x' * 2000}", "folder", "x" * MAX_DESCRIPTION),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_skill_may_bend_the_format(tmp_path, head, name, description):
    add_skill(tmp_path, "folder", skill_with(head))
    [skill], notes = find_skills(tmp_path / "skills")
    expected = description or "Use when: it is #1, or: it's late"
    assert (skill.name, skill.description, notes) == (name, expected, [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_skill_saved_on_windows_reads_the_same(tmp_path, encoding):
    text = "\r\n--- \r\ndescription: Grüße\r\n---\r\nOne\r\n---\r\nTwo"
    folder = add_skill(tmp_path, text=text.encode(encoding))
    (folder / "SKILL.md").rename(folder / "Skill.md")
    [skill], _ = find_skills(tmp_path / "skills")
    assert (skill.description, skill.instructions()) == ("Grüße", "One\n---\nTwo")


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("", "Begin it with"),
        ("---\ndescription: Never closed\nSign as Sam.", "between two lines"),
        ("---\ndescription: Empty\n---\n", "Write them below"),
        (skill_with("name: broken"), "no `description`"),
        (skill_with('description: "Never closed'), "Write `description: >`"),
        (skill_with("description: [a, list]"), "Write `description: >`"),
        (skill_with('description: "\\UFFFFFFFF"'), "Write `description: >`"),
        (skill_with("description: One\ndescription: Two"), "Keep one"),
        (skill_with(f"description: {'x' * 20_000}"), "Shorten it"),
        (skill_with(f"name: {'x' * 65}\ndescription: Long"), "at most 64"),
        (skill_with("name: a-sound-one\ndescription: Twin"), "Rename one"),
        (skill_with("description: Manual\ndisable-model-invocation: true"), "Remove that line"),
        (skill_with("description: Grüße").encode("cp1252"), "save it as UTF-8"),
        (skill_with("description: Huge") + "x" * 300_000, "Split it"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_broken_skill_is_named_with_its_fix_and_skipped(tmp_path, text, fix):
    add_skill(tmp_path, "a-sound-one")
    broken = add_skill(tmp_path, "broken", text)
    [skill], [note] = find_skills(tmp_path / "skills")
    assert skill.description == "How to end a mail."
    assert f"{broken} is skipped" in note
    assert fix in note


def test_a_misplaced_skill_is_named_and_other_files_are_passed_over(tmp_path):
    add_skill(tmp_path, "bundle/inner")
    folder = add_skill(tmp_path, "", files={"README.md": "Mine", ".git/HEAD": "main"})
    (folder / "gone").symlink_to(tmp_path / "nowhere")
    skills, [loose, nested, gone] = find_skills(folder)
    assert skills == []
    assert "a folder of its own" in loose
    assert "no SKILL.md directly in it" in nested
    assert "gone is skipped. It cannot be listed" in gone
    assert "Make it a folder" in find_skills(folder / "README.md")[1][0]


def test_a_skill_may_be_a_link_to_a_folder_elsewhere(tmp_path):
    (tmp_path / "skills").mkdir()
    (tmp_path / "skills" / "linked").symlink_to(add_skill(tmp_path / "elsewhere"))
    [skill], _ = find_skills(tmp_path / "skills")
    assert skill.instructions() == "Sign as Sam."


@pytest.mark.parametrize(("description", "room"), [("Short", MAX_SKILLS), ("x" * 997, 20)])
def test_the_offer_is_bounded_and_in_the_order_of_names(tmp_path, description, room):
    for number in range(room + 1):
        head = f"name: {999 - number}\ndescription: {description}"
        add_skill(tmp_path, f"{number:03}", skill_with(head))
    skills, [note] = find_skills(tmp_path / "skills")
    assert [skill.name for skill in skills] == [str(each) for each in range(1000 - room, 1000)]
    assert f"{room:03} is skipped. There is room for" in note


def test_without_skills_yaml_is_not_imported(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "yaml", None)
    assert find_skills(tmp_path / "skills") == find_skills(tmp_path) == ([], [])
