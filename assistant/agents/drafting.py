"""Who writes triage's drafts. A stranger's mail may steer it, so it can only read and reply."""

from assistant.actions.mail.reply_to_email import ReplyToEmail
from assistant.agents.lookups.mail import read_email
from assistant.team import Team
from assistant.team.agents import SUPERVISOR, Agent

_MODELLED_ON = "manage_email"
_TOOLS = (read_email.name, ReplyToEmail.tool)
_LIMIT = f"For this task you have only {' and '.join(_TOOLS)}."


def team_of_one(team: Team) -> Team:
    """It has the email agent's voice and model, whatever tools and members that was given."""
    email = team.agents[_MODELLED_ON]
    prompt = f"{email.prompt}\n\n{_LIMIT}"
    title = email.title or _MODELLED_ON
    drafter = Agent(prompt=prompt, title=title, tools=_TOOLS, model=email.model)
    return Team({SUPERVISOR: drafter}, skills=team.skills)
