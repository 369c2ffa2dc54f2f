"""What a user can ask of a classifier."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import get_args

from kgstore.choices import ClassifyMethod
from kgstore.errors import UsageError, check_choice
from kgstore.paths import user_path

METHODS: tuple[ClassifyMethod, ...] = get_args(ClassifyMethod)


@dataclass(frozen=True, kw_only=True)
class Options:
    """`Store.classify` documents each field."""

    method: ClassifyMethod = "default"
    dimensions: int | None = None
    threshold: float | None = None
    multi_label: bool = False
    encoder: str | None = None
    clean: bool = True

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        if self.dimensions is not None:
            if self.method == "default":
                raise UsageError("dimensions is for the paper's methods. Choose one, such as method crx.")
            if not isinstance(self.dimensions, Integral) or self.dimensions < 1:
                raise UsageError(f"dimensions must be a whole number from 1, not {self.dimensions!r}.")
        if self.threshold is not None and not (isinstance(self.threshold, Real) and 0 <= self.threshold <= 1):
            raise UsageError(f"threshold must be from 0 to 1, not {self.threshold!r}.")
        if self.encoder is not None and self.method != "default":
            raise UsageError(f"An encoder works with the default method, not with {self.method}.")
        if self.encoder is not None and (folder := user_path(self.encoder)).is_dir():
            # A saved classifier has to find its folder from anywhere.
            object.__setattr__(self, "encoder", str(folder.absolute()))
        if self.multi_label and self.threshold is None and self.method != "default":
            raise UsageError(
                f"The scores of {self.method} are similarities, so multi-label needs a threshold."
            )
