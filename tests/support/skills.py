"""Skills, written as their owner would."""


def add_skill(home, folder="sign-off", text=None, files=None):
    path = home / "skills" / folder
    usual = f"---\nname: {folder}\ndescription: How to end a mail.\n---\nSign as Sam.\n"
    for name, content in {"SKILL.md": usual if text is None else text, **(files or {})}.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path
