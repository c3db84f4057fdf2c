"""A local judge for AI olympiads: `gissa.judge` runs a program, and `gissa.grade` scores predictions."""

from gissa.errors import JudgeError, UserError

__all__ = ["JudgeError", "UserError", "grade", "judge"]

# The sandbox's launcher process imports this file too, and it must start quickly. So the API is imported
# only when it is first used, and we do not import `typing` just for this constant.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from gissa.api import grade, judge
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'gissa' has no attribute {name!r}")
        from gissa import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return __all__
