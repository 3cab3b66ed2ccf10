"""The command that brings exported mail, events and contacts into the local account."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer
from pydantic import BaseModel

from assistant.accounts.importing import Imported, legacy_named
from assistant.errors import Refusal
from countersign import formats
from countersign.accounts import LocalAccount, build_owner, local_account
from countersign.cli.terminal import AsJson, read_settings, say, say_json
from countersign.formats import Format
from countersign.home import make_private
from countersign.naming import where
from countersign.settings import Settings

_SERVERS = {
    Format.ICS: ("events", "caldav_url"),
    Format.EML: ("mail", "imap_url"),
    Format.MBOX: ("mail", "imap_url"),
    Format.VCF: ("contacts", "carddav_url"),
    Format.CSV: ("contacts", "carddav_url"),
}


class FileReport(BaseModel):
    path: str
    format: Format | None = None
    added: int = 0
    updated: int = 0  # corrected, completed or cancelled
    already_there: int = 0
    deleted: int = 0  # mails that their program had deleted, which are left out
    folders: dict[str, int] = {}  # how many of the added mails went into each
    skipped: list[str] = []
    notes: list[str] = []
    refused: str | None = None


class Report(BaseModel):
    files: list[FileReport] = []
    passed_over: list[str] = []  # files in the folders that are of no known format
    warnings: list[str] = []


def import_files(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            readable=False,
            help=".ics, .eml, mbox, .vcf or contact .csv files, or folders of them.",
        ),
    ],
    encoding: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            show_default=False,
            help="The encoding of contacts and events that are not in Unicode, such as cp1250. "
            "It corrects an earlier import of the same files.",
        ),
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Copy events, mail and contacts into the local account. Importing twice adds nothing."""
    settings = read_settings()
    encoding = encoding and legacy_named(encoding)
    try:
        make_private(settings.home)
    except OSError as error:
        raise Refusal(f"COUNTERSIGN_HOME cannot be used ({error}). Name another folder.") from None
    account = local_account(settings, build_owner(settings))
    report = Report()
    wanted = []
    for named in paths:
        files, others = formats.within(named) if named.is_dir() else ([named], [])
        report.passed_over += map(_printable, others)
        wanted += files or [named]
    for path in sorted(wanted, key=formats.goes_last):
        report.files.append(_import(account, path, encoding))
        if not as_json:
            _show(report.files[-1])
    report.warnings = list(_unused(settings, report.files))
    if as_json:
        say_json(report)
    else:
        _sum_up(report)
    if any(file.refused or file.skipped for file in report.files):
        raise typer.Exit(1)


def _import(account: LocalAccount, path: Path, encoding: str) -> FileReport:
    report = FileReport(path=_printable(path))
    try:
        report.format = formats.identify(path)
        for item in _with_progress(_items(account, report.format, path, encoding)):
            report.added += item.added
            report.updated += item.updated
            report.deleted += item.deleted
            report.already_there += not (item.added or item.updated or item.deleted or item.skipped)
            if item.folder:
                report.folders[item.folder] = report.folders.get(item.folder, 0) + 1
            report.skipped += [_printable(item.skipped)] if item.skipped else []
            report.notes += _printable(item.note).splitlines()
    except Refusal as refusal:
        report.refused = _printable(refusal)
    except OSError as error:
        report.refused = _printable(f"{error.strerror}: {error.filename or path}.")
    return report


def _items(account: LocalAccount, kind: Format, path: Path, encoding: str) -> Iterator[Imported]:
    from assistant.accounts.calendars.importing import import_ics
    from assistant.accounts.contacts.importing import import_csv, import_vcf
    from assistant.accounts.mail.importing import import_eml, import_mbox

    match kind:
        case Format.ICS:
            return import_ics(account.calendar, path, encoding)
        case Format.EML:
            return import_eml(account.mailbox, path)
        case Format.MBOX:
            return import_mbox(account.mailbox, path)
        case Format.VCF:
            return import_vcf(account.contacts, path, encoding)
        case Format.CSV:
            return import_csv(account.contacts, path, encoding)


def _with_progress(items: Iterable[Imported]) -> Iterator[Imported]:
    if not sys.stderr.isatty():
        yield from items
        return
    try:
        for count, item in enumerate(items, 1):
            typer.echo(f"\rImporting: {count:,}", nl=False, err=True)
            yield item
    finally:
        typer.echo("\r\x1b[K", nl=False, err=True)


def _unused(settings: Settings, files: list[FileReport]) -> Iterator[str]:
    kept = (f.format for f in files if f.added or f.updated or f.already_there)
    for noun, field in sorted({_SERVERS[kind] for kind in kept if kind}):
        if getattr(settings, field):
            yield (
                f"The {noun} went into the local account, which is not used for {noun} while a "
                f"server is set {where(settings, field)}. Remove that, or import into the server."
            )


def _show(file: FileReport) -> None:
    if not file.refused or file.added or file.already_there or file.skipped:
        say(f"{file.path}: {_counts([file])}")
    if file.format is Format.MBOX and file.folders:
        say(f"  Filed in: {', '.join(f'{name} ({n:,})' for name, n in file.folders.items())}")
    for entry in file.skipped:
        say(f"  Skipped: {entry}")
    for entry in file.notes:
        say(f"  Note: {entry}")
    if file.refused:
        say(f"{file.path}: refused. {file.refused}")


def _sum_up(report: Report) -> None:
    if others := report.passed_over:
        more = f" and {len(others) - 3:,} more" if len(others) > 3 else ""
        say(f"Passed over, as no mail, events or contacts: {', '.join(others[:3])}{more}")
    if len(report.files) > 1:
        refused = sum(bool(file.refused) for file in report.files)
        say(f"{len(report.files):,} files, {refused:,} refused: {_counts(report.files)}")
    for warning in report.warnings:
        say(warning, err=True)


def _counts(files: list[FileReport]) -> str:
    updated, deleted = sum(file.updated for file in files), sum(file.deleted for file in files)
    counts = [
        f"{sum(file.added for file in files):,} added",
        f"{updated:,} updated" if updated else "",
        f"{sum(file.already_there for file in files):,} already there",
        f"{deleted:,} left out as deleted" if deleted else "",
        f"{sum(len(file.skipped) for file in files):,} skipped",
    ]
    return ", ".join(filter(None, counts))


def _printable(value: object) -> str:
    """A file's name may hold bytes that are not text."""
    return str(value).encode(errors="replace").decode()
