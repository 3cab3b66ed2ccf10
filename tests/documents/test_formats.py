"""The readers, run in the test's own process. `test_limits` has the child."""

from datetime import date, datetime
from io import BytesIO
from zipfile import ZipFile

import pypdf
import pytest
from openpyxl import Workbook
from openpyxl.comments import Comment

from assistant.documents import Document, NoText
from assistant.documents.recognising import pieces_of
from tests.support.documents import PICTURE, at, compound, docx, paragraph, pdf, run, table, zipped
from tests.support.inbox import received

TERMS = "The tenant pays the rent on the first day of each month. " * 2


def read(content, label="application/octet-stream", charset=""):
    document = Document()
    document.text = "\n".join(pieces_of(content, label, charset, document)).strip("\n")
    return document


def lines(content, *labels):
    return read(content, *labels).text.splitlines()


def fault(content):
    with pytest.raises(NoText) as caught:
        read(content)
    return caught.value.fault


def encrypted(content, password):
    writer, output = pypdf.PdfWriter(clone_from=BytesIO(content)), BytesIO()
    writer.encrypt(password, "owner's", algorithm="AES-128")
    writer.write(output)
    return output.getvalue()


def saved(book, changes=None):
    """`changes` are made in its first sheet's XML, for what openpyxl does not write."""
    book.save(output := BytesIO())
    members = {name: ZipFile(output).read(name) for name in ZipFile(output).namelist()}
    for old, new in (changes or {}).items():
        assert old in members["xl/worksheets/sheet1.xml"]
        members["xl/worksheets/sheet1.xml"] = members["xl/worksheets/sheet1.xml"].replace(old, new)
    return zipped(members)


@pytest.mark.parametrize("turn", ["", "0 1 -1 0 792 0 cm ", "0 -1 1 0 -200 700 cm "])
def test_a_pdf_keeps_rows_and_columns_in_whatever_order_they_are_drawn(turn):
    columns = {
        50: ["Item", "Café rent", "Refund"],
        200: ["Debit", "900 €", ""],
        300: ["Credit", "", "75"],
    }
    drawn = [at(x, 700 - 14 * n, it) for x, cells in columns.items() for n, it in enumerate(cells)]
    _, heading, rent, refund = lines(pdf(turn + "".join(drawn)))
    assert (rent.split(), refund.split()) == (["Café", "rent", "900", "€"], ["Refund", "75"])
    assert rent.index("900") == heading.index("Debit")
    assert refund.index("75") == heading.index("Credit")


def test_the_mark_of_a_footnote_does_not_join_a_number():
    assert lines(pdf("BT /F 10 Tf 50 700 Td (EUR 900) Tj /F 6 Tf 4 Ts (12) Tj ET"))[1:] == [
        "EUR 900^12"
    ]


def test_a_pdf_gives_what_was_filled_in_struck_out_and_remarked():
    box = "/Subtype /Widget /FT /Btn /AP << /N << /Yes 3 0 R >> >> /Rect [150 678 160 690]"
    annotations = [
        "/Subtype /Widget /FT /Tx /T (name) /V (Ann Lee) /Rect [150 698 300 710]",
        f"{box} /T (pets) /V /Yes /AS /Yes",
        "/Subtype /StrikeOut /Contents (Too long) /Rect [49 658 120 670]",
    ]
    page = at(50, 700, "Tenant") + at(50, 680, "Pets") + at(50, 660, "Five years")
    assert [" ".join(each.split()) for each in lines(pdf(page, annotations=annotations))] == [
        "[Page 1]",
        "Tenant [name: Ann Lee]",
        "Pets [pets: ticked]",
        "Five years",
        "[struck out: Five years] [comment: Too long]",
    ]


def test_a_passage_that_is_struck_out_over_a_line_break_takes_no_other_words_along():
    page = (
        at(50, 700, "Pets") + at(100, 700, "are not") + at(50, 680, "ever") + at(100, 680, "fine")
    )
    quads = "99 709 140 709 99 698 140 698 49 689 75 689 49 678 75 678"
    mark = f"/Subtype /StrikeOut /Rect [49 678 140 709] /QuadPoints [{quads}]"
    assert lines(pdf(page, annotations=[mark]))[-1] == "[struck out: are not ever]"


def test_a_scan_is_named_also_when_it_is_only_some_pages():
    assert fault(pdf(PICTURE, PICTURE)) == "scan"
    stamped, recognised = PICTURE + at(50, 20, "Scanned by an app"), f"{PICTURE}3 Tr "
    mixed = read(pdf(at(50, 700, TERMS), PICTURE, stamped, "", recognised + at(50, 700, "Rent")))
    assert (mixed.kind, "first day" in mixed.text) == ("a PDF of 5 pages", True)
    assert mixed.notes == [
        "A scan or a picture, whose text cannot be read: pages 2–3.",
        "A scan whose text a machine has recognised, perhaps wrongly: page 5.",
    ]


def test_a_pdf_that_only_forbids_changes_is_read_and_one_with_a_password_is_locked():
    content = pdf(at(50, 700, "Rent"))
    assert lines(encrypted(content, "")) == ["[Page 1]", "Rent"]
    assert fault(encrypted(content, "secret")) == "locked"


def test_word_keeps_tracked_changes_comments_notes_and_headers():
    deleted = "<w:del><w:r><w:delText>90</w:delText></w:r></w:del>"
    marks = '<w:r><w:footnoteReference w:id="2"/></w:r><w:r><w:commentReference w:id="0"/></w:r>'
    content = docx(
        paragraph("EUR ", deleted, f"<w:ins>{run('75')}</w:ins>", " a day", marks),
        paragraph(run("No pets.", "<w:strike/>"), run(" 10", '<w:strike w:val="0"/>')).replace(
            "</w:p>", run("3", '<w:vertAlign w:val="superscript"/>') + "</w:p>"
        ),
        header1=paragraph("Draft"),
        footer1=paragraph("Confidential"),
        footnotes=f'<w:footnote w:id="2">{paragraph("Before tax")}</w:footnote>',
        comments=f'<w:comment w:id="0" w:author="Ann">{paragraph("Too low")}</w:comment>',
    )
    assert lines(content) == [
        "[header: Draft]",
        "EUR [deleted: 90][inserted: 75] a day[footnote 2] [comment by Ann: Too low]",
        "[struck out: No pets.] 10^3",
        "[footnote 2] Before tax",
        "[footer: Confidential]",
    ]


def test_word_keeps_tables_form_fields_and_text_boxes():
    filled = f"<w:sdt><w:sdtPr/><w:sdtContent>{paragraph('Ann Lee')}</w:sdtContent></w:sdt>"
    inner = table(["Mon", "9"], ["Tue", "10"]) + paragraph()
    box = f"<w:txbxContent>{paragraph('Urgent')}</w:txbxContent>"
    twice = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    content = docx(
        table(["Tenant", "", filled], ["Hours", inner, "weekly"]),
        paragraph(f"<w:r><mc:AlternateContent>{twice}</mc:AlternateContent></w:r>"),
    )
    assert lines(content) == ["Tenant |  | Ann Lee", "Hours | Mon; 9 / Tue; 10 | weekly", "Urgent"]


def test_word_gives_clauses_the_numbers_that_they_show():
    def clause(text, level, list_id=1):
        place = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{list_id}"/></w:numPr>'
        return paragraph(text, settings=place)

    shapes = [(4, "decimal", "%1."), (1, "decimal", "%1.%2"), (1, "lowerLetter", "(%3)")]
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="{start}"/><w:numFmt w:val="{shape}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for n, (start, shape, text) in enumerate(shapes)
    )
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>'
    numbering = f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>' + "".join(
        f'<w:num w:numId="{n}"><w:abstractNumId w:val="0"/>{more}</w:num>'
        for n, more in [(1, ""), (2, restart)]
    )
    style = (
        '<w:style w:styleId="H"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>'
    )
    heading = paragraph("Term", settings='<w:pStyle w:val="H"/>')
    body = [heading, clause("A", 1), clause("B", 1), clause("C", 2), heading, clause("D", 1)]
    content = docx(*body, clause("Annex", 0, 2), numbering=numbering, styles=style)
    assert lines(content) == ["4. Term", "4.1 A", "4.2 B", "(a) C", "5. Term", "5.1 D", "1. Annex"]


def test_a_word_document_says_that_its_pictures_are_not_read():
    picture = paragraph('<w:r><a:blip r:embed="image"/></w:r>')
    assert fault(docx(picture)) == "scan"
    found = read(docx(paragraph("See:"), picture))
    assert (found.text, len(found.notes)) == ("See:\n[picture]", 1)


def test_the_description_that_word_gives_a_picture_is_no_text_of_the_document():
    space = "http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing"
    about = f'<wp:docPr xmlns:wp="{space}" descr="A letter&#10;&#10;Generated"/>'
    picture = paragraph(f'<w:r>{about}<a:blip r:embed="image"/></w:r>')
    assert fault(docx(picture)) == "scan"
    assert lines(docx(paragraph("See:"), picture))[1] == "[picture: A letter Generated][picture]"


def test_each_footnote_has_a_line():
    notes = (f'<w:footnote w:id="{n}">{paragraph(it)}</w:footnote>' for n, it in enumerate("ab", 1))
    content = docx(paragraph("Text"), footnotes="".join(notes))
    assert lines(content) == ["Text", "[footnote 1] a", "[footnote 2] b"]


def test_a_spreadsheet_keeps_names_dates_units_and_saved_results():
    book = Workbook()
    sheet = book.active
    sheet.title = "Q1 costs"
    sheet.append(
        [
            date(2027, 1, 2),
            datetime.fromisoformat("2027-01-02 09:30"),
            None,
            "a|b\nc",
            True,
            "#DIV/0!",
        ]
    )
    sheet.append([])
    sheet.append([0.07, 1200.5, 501, 0.1 + 0.2, "=B3*2", "=B3*3", 5000])
    shapes = {"A3": "0%", "B3": "#,##0.00 [$€-407]", "C3": "00000", "G3": '0,"k"'}
    for place, shape in shapes.items():
        sheet[place].number_format = shape
    sheet["B3"].comment = Comment("Estimated", "Ann")
    book.create_sheet("Pay").sheet_state = "hidden"
    book["Pay"]["B1"] = 7
    changes = {b"B3*2</f><v></v>": b"B3*2</f><v>2401</v>", b'ref="A1:G3"': b'ref="A1"'}
    assert lines(saved(book, changes)) == [
        "[Sheet: Q1 costs]",
        "Row 1: 2027-01-02 | 2027-01-02 09:30 |  | a\\|b c | TRUE | #DIV/0!",
        "Row 3: 7% | 1200.5 € | 00501 | 0.3 | 2401 | [no saved result: =B3*3] | 5000",
        "",
        "[Hidden sheet: Pay]",
        "Row 1:  | 7",
        "[comment on a cell B3: Estimated]",
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"schemas.openxmlformats.org/officeDocument/2006", b"purl.oclc.org/ooxml/officeDocument"),
        (b'<patternFill patternType="gray125"/>', b'<patternFill patternType="grey"/>'),
    ],
    ids=["strict", "odd style"],
)
@pytest.mark.filterwarnings("ignore:File contains an invalid specification")
def test_a_workbook_that_only_excel_would_open_gives_its_values(old, new):
    book = Workbook()
    book.active.append(["Rent", 900])
    archive = ZipFile(BytesIO(saved(book)))
    found = read(zipped({it: archive.read(it).replace(old, new) for it in archive.namelist()}))
    assert (found.text, "units" in found.notes[0]) == ("[Sheet: Sheet]\nRow 1: Rent | 900", True)


def test_a_cell_with_a_windows_line_break_is_plain_words():
    book = Workbook()
    book.active.append(["Main St_x000D_\nLeeds"])
    assert lines(saved(book))[1] == "Row 1: Main St Leeds"


def test_an_opendocument_spreadsheet_is_read():
    space = "urn:oasis:names:tc:opendocument:xmlns"
    content = (
        f'<office:document-content xmlns:office="{space}:office:1.0" '
        f'xmlns:table="{space}:table:1.0">'
        '<office:body><office:spreadsheet><table:table table:name="Rent"><table:table-row>'
        '<table:table-cell office:value-type="date" office:date-value="2027-01-02"/>'
        '<table:table-cell office:value-type="float" office:value="900"/></table:table-row>'
        "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": content,
    }
    assert lines(zipped(members)) == ["[Sheet: Rent]", "Row 1: 2027-01-02 | 900"]
    assert fault(zipped(members | {"META-INF/manifest.xml": "<encryption-data/>"})) == "locked"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1250"])
def test_text_is_read_in_its_encoding_whatever_it_is_labelled(encoding):
    text = "Imię;Miasto\r\nŁukasz Żółć;Łódź\r\nMałgorzata Wiśniewska;Kraków\r\n"
    assert lines(text.encode(encoding), "application/pdf") == text.splitlines()


def test_a_page_and_a_calendar_are_read_as_what_they_say():
    page = "<html><script>x()</script><p>Цена &lt; 5</p></html>"
    assert lines(page.encode("koi8-r"), "text/plain", "koi8-r") == ["Цена < 5"]
    assert lines(b"Use <b> for bold.") == ["Use <b> for bold."]
    event = b"BEGIN:VCALENDAR\r\nSUMMARY:Caf\xc3\r\n \xa9 with A\r\n nn\r\nEND:VCALENDAR\r\n"
    assert lines(event)[1] == "SUMMARY:Café with Ann"


def test_a_mail_is_told_from_a_memo_and_from_the_pdf_inside_it():
    mail = received("See the file.", [("a.pdf", "application/pdf", b"%PDF-1.7")]).as_bytes()
    found = read(mail)
    assert found.files == [("1", "a.pdf", 8)]
    assert found.text.startswith(
        "From: Bob Ray <bob@example.com>\nTo: me@example.org\nDate: Tue 05"
    )
    assert found.text.endswith("Subject: Budget\n\nSee the file.")
    memo = "From: Ann\nSubject: Rent\nAmount: 900\n\nA PDF begins with %PDF-1.7 and more."
    assert read(memo.encode()).text == memo


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"\xff\xd8\xff\xe0\x00\x10JFIF", "scan"),
        (compound("EncryptedPackage"), "locked"),
        (compound("WORKBOOK", b"\x09\x08\x10\0" + bytes(16) + b"\x2f\0"), "locked"),
        (compound("WordDocument"), "unsupported"),
        (zipped({"a.txt": "a"}), "unsupported"),
        (zipped({"[Content_Types].xml": "", "ppt/presentation.xml": ""}), "unsupported"),
        (b"{\\rtf1 Hello}", "unsupported"),
        (bytes(range(256)) * 10, "unsupported"),
    ],
    ids=["photo", "locked office", "locked xls", "doc", "zip", "pptx", "rtf", "program"],
)
def test_what_cannot_be_read_is_not_passed_off_as_text(content, why):
    assert fault(content) == why
