"""The authenticated caller."""

from dataclasses import dataclass

from priora.errors import Forbidden


@dataclass(frozen=True)
class Principal:
    """The holder of an API key or of a console session, or an EHR with a signed token."""

    name: str
    roles: frozenset[str]
    site: str | None = None

    @property
    def owner(self) -> str:
        """The keys of one site share their predictions, so a key can be replaced by another."""
        return f"site:{self.site}" if self.site else self.name

    @property
    def is_admin(self) -> bool:
        return "admin" in self.roles

    def has_role(self, *roles: str) -> bool:
        """Whether it has any of these roles. An admin has every role."""
        return self.is_admin or not self.roles.isdisjoint(roles)

    def require_role(self, *roles: str) -> None:
        if not self.has_role(*roles):
            allowed = " or ".join(sorted({"admin", *roles}))
            raise Forbidden(f"This needs a key with the role {allowed}.")

    def require_admin(self, action: str) -> None:
        if not self.is_admin:
            raise Forbidden(f"Only an admin may {action}.")
