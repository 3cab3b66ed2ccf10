"""The kinds of action that send or file mail."""

from assistant.actions.kind import Kind
from assistant.actions.mail.file_email import FileEmail
from assistant.actions.mail.forward_email import ForwardEmail
from assistant.actions.mail.reply_to_email import ReplyToEmail
from assistant.actions.mail.send_email import SendEmail

MAIL_KINDS: tuple[type[Kind], ...] = (SendEmail, ReplyToEmail, ForwardEmail, FileEmail)
