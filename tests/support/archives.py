"""Backups that Countersign would not make."""

import io
import tarfile


def rewritten(backup, name, content, **header):
    """The backup with one member replaced, added or, without content, left out."""
    output = io.BytesIO()
    with tarfile.open(backup) as old, tarfile.open(fileobj=output, mode="w:gz") as new:
        for member in old:
            if member.name != name:
                new.addfile(member, old.extractfile(member))
        if content is not None:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            for field, value in header.items():
                setattr(member, field, value)
            new.addfile(member, io.BytesIO(content))
    return output.getvalue()
