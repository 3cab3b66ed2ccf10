"""Whole objects of a calendar account, written past its typed changes."""


def create(calendar, name, uid, content):
    with calendar.adding(name) as add:
        return add(uid, content)


def stored_of(calendar, event_id):
    return next(calendar.objects_of(event_id))


def overwrite(calendar, stored, content):
    with calendar.writing() as store:
        store.replace(stored, content)


def delete(calendar, stored):
    with calendar.writing() as store:
        store.delete(stored)
