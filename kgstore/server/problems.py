"""Errors, as JSON with a status code."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from http import HTTPStatus

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from kgstore import errors


@dataclass(frozen=True)
class Problem:
    status: int
    type: str
    message: str
    suggestions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Failure:
    """A reply that is an error, or in a batch the place of an item that has no answer."""

    error: Problem


# The first that fits counts.
_STATUSES: Mapping[type[errors.KGStoreError], int] = {
    errors.UnknownTermError: 404,
    errors.NoEvidenceError: 404,
    errors.LimitError: 413,
    errors.UsageError: 422,
    errors.InputError: 422,
    errors.DamagedStoreError: 500,
    errors.StoreError: 409,  # the store lacks what the question needs
    errors.ResourceError: 503,
    errors.KGStoreError: 500,
}
_LONGEST = 1000  # characters of a message, which may quote the request


def _invalid(error: RequestValidationError) -> errors.KGStoreError:
    found = error.errors()
    # A value that fits no member of a union has a complaint from each, and the deepest says most.
    too_long = [each for each in found if each["type"].endswith("too_long")]
    worst = max(too_long or found, key=lambda each: len(each["loc"]))
    if worst["type"] == "json_invalid" or len(worst["loc"]) == 1:
        return errors.InputError("The body must be one JSON object.")
    where = ".".join(str(step) for step in worst["loc"][1:] if "[" not in str(step))
    if worst["type"] == "extra_forbidden":
        return errors.UsageError(f"There is no field {where!r}. /openapi.json lists those that there are.")
    return (errors.LimitError if too_long else errors.UsageError)(f"{where}: {worst['msg']}.")


def problem_of(error: Exception) -> Problem:
    if isinstance(error, RequestValidationError):
        error = _invalid(error)
        if type(error) is errors.InputError:
            return Problem(400, "BadRequest", str(error))
    if isinstance(error, HTTPException):
        return Problem(error.status_code, HTTPStatus(error.status_code).phrase.replace(" ", ""), error.detail)
    if not isinstance(error, errors.KGStoreError):
        return Problem(500, "InternalServerError", "The server failed. Its log has the cause.")
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    return Problem(status, type(error).__name__, str(error)[:_LONGEST], getattr(error, "suggestions", ()))


async def refuse(request: Request, error: Exception) -> Response:
    problem = problem_of(error)
    # The messages of a store name its file, and where that lies is no business of a client's.
    path = request.app.state.editions.path
    body = asdict(Failure(problem))
    body["error"]["message"] = problem.message.replace(str(path), path.name)
    return Response(json.dumps(body), problem.status, getattr(error, "headers", None), "application/json")
