"""Accounts by name. Names are equal up to case, kind of space and Unicode form."""

from django.contrib.auth.models import User

from core.names import name_key


def namesakes(name: str) -> list[User]:
    """There can be several, among the accounts that version 0.1.0 made."""
    key = name_key(name)
    equal = [pk for pk, stored in User.objects.values_list("pk", "username") if name_key(stored) == key]
    return list(User.objects.filter(pk__in=equal).order_by("pk"))


def account_named(name: str) -> User | None:
    """Of several namesakes, the one that is spelt this way."""
    found = namesakes(name)
    if len(found) == 1:
        return found[0]
    spelt = {user.username: user for user in found}
    return spelt.get(name) or spelt.get(User.normalize_username(name))
