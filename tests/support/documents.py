"""Small files of each format, written by hand so that a test shows what is in them."""

import struct
import zlib
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

PICTURE = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID a EI Q "
_OFFICE = "http://schemas.openxmlformats.org"
_NAMESPACES = (
    f'xmlns:w="{_OFFICE}/wordprocessingml/2006/main" '
    f'xmlns:r="{_OFFICE}/officeDocument/2006/relationships" '
    f'xmlns:mc="{_OFFICE}/markup-compatibility/2006" xmlns:a="{_OFFICE}/drawingml/2006/main"'
)
_ROOTS = {"header1": "hdr", "footer1": "ftr"}


def at(x, y, text):
    """Words on a page of `pdf`."""
    return f"BT /F 10 Tf {x} {y} Td ({text}) Tj ET "


def pdf(*pages, annotations=()):
    """A page is its drawing commands, or those as deflated bytes. The first is annotated."""
    marks = " ".join(f"{4 + 2 * len(pages) + n} 0 R" for n in range(len(annotations)))
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    form = f"/AcroForm << /Fields [{marks}] >>" if annotations else ""
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {form} >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    for n, page in enumerate(pages):
        data = page if isinstance(page, bytes) else zlib.compress(page.encode("cp1252"))
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {5 + 2 * n} 0 R "
            f"/Resources << /Font << /F 3 0 R >> >> /Annots [{'' if n else marks}] >>",
            f"<< /Filter /FlateDecode /Length {len(data)} >>\nstream\n"
            f"{data.decode('latin-1')}\nendstream",
        ]
    objects += [f"<< /Type /Annot {each} >>" for each in annotations]
    text, table = "%PDF-1.7\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{each}\nendobj\n"
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(text)}\n%%EOF\n"
    return (text + table + end).encode("latin-1")


def zipped(members):
    with ZipFile(output := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return output.getvalue()


def run(text, look=""):
    return f"<w:r><w:rPr>{look}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(*pieces, settings=""):
    """A piece is XML or plain words."""
    inside = "".join(each if each.startswith("<") else run(each) for each in pieces)
    return f"<w:p><w:pPr>{settings}</w:pPr>{inside}</w:p>"


def table(*rows):
    def cell(content):
        return f"<w:tc>{content if content.startswith('<') else paragraph(content)}</w:tc>"

    return (
        f"<w:tbl>{''.join('<w:tr>' + ''.join(map(cell, row)) + '</w:tr>' for row in rows)}</w:tbl>"
    )


def docx(*body, **parts):
    """`parts` are the insides of header1.xml, footnotes.xml and so on."""

    def relationships(targets):
        kind = f"{_OFFICE}/officeDocument/2006/relationships"
        listed = "".join(
            f'<Relationship Id="{name}" Type="{kind}/{name.rstrip("1")}" Target="{target}"/>'
            for name, target in targets.items()
        )
        return (
            f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">{listed}</Relationships>'
        )

    inside = {name: f"{name}.xml" for name in parts} | {"image": "media/image1.png"}
    members = {
        "[Content_Types].xml": f'<Types xmlns="{_OFFICE}/package/2006/content-types"/>',
        "_rels/.rels": relationships({"officeDocument": "word/document.xml"}),
        "word/_rels/document.xml.rels": relationships(inside),
    }
    for name, xml in (parts | {"document": f"<w:body>{''.join(body)}</w:body>"}).items():
        root = _ROOTS.get(name, name)
        members[f"word/{name}.xml"] = f"<w:{root} {_NAMESPACES}>{xml}</w:{root}>"
    return zipped(members)


def compound(stream, content=b""):
    """An old Office container with one stream, of eight sectors."""

    def entry(name, kind, child, start=-2, size=0):
        encoded = f"{name}\0".encode("utf-16-le")
        links = struct.pack("<HBBiii", len(encoded), kind, 1, -1, -1, child)
        return encoded.ljust(64, b"\0") + links + bytes(36) + struct.pack("<iQ", start, size)

    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(16)
    header += struct.pack("<5H6x10i", 0x3E, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, -2, 0, -2, 0, 0)
    directory = entry("Root Entry", 5, 1) + entry(stream, 2, -1, 2, 4096)
    sectors = (header, struct.pack("<10i", -3, -2, *range(3, 10), -2))
    start = b"".join(each.ljust(512, b"\xff") for each in sectors)
    return start + directory.ljust(512, b"\0") + content.ljust(4096, b"\0")
