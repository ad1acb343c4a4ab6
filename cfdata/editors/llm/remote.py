"""A chat model behind an OpenAI-compatible URL."""

import os
import shlex
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any

import openai

from cfdata.editors.llm import LlmSettings
from cfdata.editors.llm.dialogue import Dialogue
from cfdata.errors import CfdataError, InputError

URL_VARIABLE, KEY_VARIABLE = "CFDATA_LLM_URL", "CFDATA_LLM_KEY"
_OPENAI = "https://api.openai.com/v1"
_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent"}
# A shorter key is a placeholder, such as `x`, and striking it out would damage texts.
_SECRET_LENGTH = 8


class RemoteChat:
    """Sends at most `concurrency` requests at a time. The client retries passing faults, with growing pauses.

    :raises InputError: Unless the environment names the same URL as the settings, which a stranger may have written.
    """

    def __init__(self, settings: LlmSettings) -> None:
        self.settings, url = settings, str(settings.url)
        if os.environ.get(URL_VARIABLE, "").strip().rstrip("/") != url:
            raise InputError(
                f"This build would send your texts to {url}. If that is what you want, confirm it with: "
                f"export {URL_VARIABLE}={shlex.quote(url)}"
            )
        key = os.environ.get(KEY_VARIABLE) or (os.environ.get("OPENAI_API_KEY", "") if url == _OPENAI else "")
        self._key = key.strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"The key holds a character that no key has. Set {KEY_VARIABLE} again.")
        hooks = {"request": [] if url == _OPENAI else [self._drop_account]}
        self._client = openai.OpenAI(
            base_url=url,
            api_key=self._key or "none",
            max_retries=settings.retries,
            timeout=settings.timeout,
            # A redirect would take the texts to an address that the user did not name.
            http_client=openai.DefaultHttpxClient(follow_redirects=False, event_hooks=hooks),
        )
        # When one row fails, the others of its batch are edited again. Their replies are not paid for twice.
        self._reply = lru_cache(maxsize=2000)(self._request)

    def __call__(self, dialogues: Sequence[Dialogue]) -> list[str | None]:
        """A reply for each dialogue; None if the dialogue is too long or the reply was cut short.

        :raises CfdataError: If the server can't be reached, or fails in a way that is not about one text.
        """
        pool = ThreadPoolExecutor(self.settings.concurrency)
        try:
            return list(pool.map(self._reply, dialogues))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _request(self, dialogue: Dialogue) -> str | None:
        settings = self.settings
        given = {
            "temperature": settings.temperature,
            "max_tokens": settings.max_tokens,
            "seed": dialogue.seed % 2**31 if settings.temperature else None,
        }
        options: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        # The errors are raised without their cause, whose text may quote the key.
        try:
            response = self._client.chat.completions.create(
                model=str(settings.model), **{"messages": dialogue.messages(), **options}
            )
        except openai.BadRequestError as error:
            if error.code == "context_length_exceeded":
                return None
            raise RuntimeError(f"{settings.url} refused the request: {self._scrubbed(str(error))}") from None
        except openai.OpenAIError as error:
            hint = f" Check {KEY_VARIABLE}." if isinstance(error, openai.AuthenticationError) else ""
            raise CfdataError(f"{settings.url} gave no reply: {self._scrubbed(str(error))[:300]}{hint}") from None
        if not getattr(response, "choices", None):
            raise CfdataError(f"{settings.url} does not answer as an OpenAI-compatible server. Does it lack /v1?")
        choice = response.choices[0]
        return None if choice.finish_reason == "length" else self._scrubbed(choice.message.content or "")

    def _drop_account(self, request: Any) -> None:
        """The client adds headers from the `OPENAI_*` variables, which are no other server's business."""
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _scrubbed(self, text: str) -> str:
        return text.replace(self._key, "(key)") if len(self._key) >= _SECRET_LENGTH else text
