"""Answers from an OpenAI-compatible server."""

import json
import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3

from diacritics.choices import Decoding
from diacritics.errors import InputError
from diacritics.hub.catalogue import KEY_VARIABLE, PROMPTS, ModelChoice
from diacritics.hub.prompts import cleaned
from diacritics.tasks.answers import Answer, RefusedTextError

_REQUESTS_AT_ONCE = 8
_TIMEOUT = urllib3.Timeout(connect=10, read=600)
_NAMES_A_SECRET = re.compile(r"(?i)(?:^|&)[^=&]*(?:key|token|secret|pass|sig|auth|code)")


class _Retry(urllib3.Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        """Some servers send a fraction of a second. What cannot be read leaves the usual wait."""
        try:
            return super().parse_retry_after(re.sub(r"^\s*(\d+)\.\d*", lambda wait: str(int(wait[1]) + 1), retry_after))
        except urllib3.exceptions.InvalidHeader:
            return 0


# A redirect could take the key to another host. The waits double from a second, unless Retry-After names one.
_RETRY = _Retry(
    total=7,
    connect=2,
    read=2,
    redirect=False,
    allowed_methods=None,
    status_forcelist=(408, 409, 429, 500, 502, 503, 504, 529),
    backoff_factor=0.5,
    backoff_jitter=0.5,
    retry_after_max=600,
    raise_on_status=False,
)
_ABOUT_ONE_TEXT = (400, 413, 422)


class Endpoint:
    """`choice.model` is the API's base URL, with the model's name after a # unless the server has only one."""

    def __init__(self, choice: ModelChoice) -> None:
        _check_options(choice)
        self._key, self.batch_size = os.environ.get(KEY_VARIABLE, "").strip(), choice.batch_size or _REQUESTS_AT_ONCE
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds characters that no key has")
        self._url, self._query, name = _parts_of(choice.model or "")
        self._pool = _pool_for(self._url, maxsize=self.batch_size, timeout=_TIMEOUT, retries=_RETRY)
        self.name = name or self._only_model()
        self._prompt, self._limit = PROMPTS[choice.prompt or "system"], choice.max_new_tokens
        self.settings = {
            "endpoint": self._url,
            "served_model": self.name,
            "prompt": choice.prompt or "system",
            "max_new_tokens": self._limit,
            "decoding": Decoding.FREE,
        }
        self.notes: dict[str, Any] = {}
        self._unclaimed: dict[str, Answer] = {}

    def _only_model(self) -> str:
        reply = self._request("GET", "models")
        try:
            names = [str(model["id"]) for model in reply["data"]]
        except (KeyError, TypeError):
            names = []
        if len(names) != 1:
            offered = f"; it offers {', '.join(names[:10])}" if names else ""
            raise InputError(self._without_key(f"name the model, as in {self._url}#NAME{offered}"))
        return names[0]

    def answer(self, texts: Sequence[str]) -> list[Answer]:
        """If one text fails, the others' answers are kept for the next attempt, since they were paid for."""
        answers = {text: answer for text in texts if (answer := self._unclaimed.pop(text, None))}

        def ask(text: str) -> None:
            answers[text] = self._ask(text)

        try:
            with ThreadPoolExecutor(self.batch_size) as threads:
                list(threads.map(ask, [text for text in dict.fromkeys(texts) if text not in answers]))
        except RefusedTextError as error:
            error.others_were_answered = bool(answers)
            self._unclaimed |= answers
            raise
        return [answers[text] for text in texts]

    def _ask(self, text: str) -> Answer:
        prompt = self._prompt
        body: dict[str, Any] = {"model": self.name, "temperature": 0}
        if prompt.plain:  # that route's own limit is 16 tokens, and a marked text has under three for each bare byte
            body |= {"prompt": prompt.plain.replace("{text}", text.strip()), "max_tokens": 3 * len(text.encode()) + 32}
        else:
            turns = {"system": prompt.system, "user": prompt.user.replace("{text}", text.strip())}
            body["messages"] = [{"role": role, "content": content} for role, content in turns.items() if content]
        if self._limit:
            body["max_tokens"] = self._limit
        reply = self._request("POST", "completions" if prompt.plain else "chat/completions", body)
        try:
            first = reply["choices"][0]
            written = (first["text"] if prompt.plain else first["message"]["content"]) or ""
            marked, has_stopped = cleaned(self._without_key(written), text, prompt.stop)
        except (LookupError, TypeError, AttributeError):
            raise InputError(f"{self._url} gave a reply with no answer in it: is it OpenAI-compatible?") from None
        return Answer(marked, is_cut_off=first.get("finish_reason") == "length" and not has_stopped)

    def _request(self, method: str, route: str, body: dict[str, Any] | None = None) -> Any:
        url, headers = f"{self._url}/{route}", {"Content-Type": "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        try:
            content = body and json.dumps(body).encode()
            reply = self._pool.request(method, url + self._query, body=content or None, headers=headers, redirect=False)
        except urllib3.exceptions.HTTPError as error:
            reason = getattr(error, "reason", None) or error
            raise InputError(self._without_key(f"cannot reach {url}: {reason}")) from None
        if reply.status == 200:
            try:
                return reply.json()
            except ValueError:
                raise InputError(f"{url} did not answer in JSON: is it the API's base URL, such as /v1?") from None
        detail = " ".join(self._without_key(reply.data.decode(errors="replace")).split())[:300]
        advice = f" (the key is read from {KEY_VARIABLE})" if reply.status in (401, 403) else ""
        kind = RefusedTextError if reply.status in _ABOUT_ONE_TEXT else InputError
        raise kind(f"{url} answered {reply.status}{advice}: {detail}")

    def _without_key(self, text: str) -> str:
        """Servers quote what they were sent."""
        return text.replace(self._key, "[hidden]") if len(self._key) > 5 else text


def _pool_for(url: str, **options: Any) -> urllib3.PoolManager:
    parts = urlsplit(url)
    if proxy_bypass(parts.netloc) or not (proxy := getproxies().get(parts.scheme)):
        return urllib3.PoolManager(**options)
    address = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
    if address.scheme not in ("http", "https"):
        raise InputError(f"{parts.scheme}_proxy must be an HTTP proxy")
    headers = urllib3.make_headers(proxy_basic_auth=address.auth and unquote(address.auth))
    return urllib3.ProxyManager(address._replace(auth=None).url, proxy_headers=headers, **options)


def _parts_of(address: str) -> tuple[str, str, str]:
    """The base URL; its query, as in ?api-version=1; and the model's name. A URL gets logged, so it holds no key."""
    try:
        parts = urlsplit(address)
        host, _ = parts.hostname, parts.port
    except ValueError:
        host = None
    if not host or "@" in parts.netloc or _NAMES_A_SECRET.search(parts.query):
        raise InputError(f"an endpoint is http(s)://HOST[:PORT]/PATH[#MODEL], with any key in {KEY_VARIABLE}")
    path = parts.path.rstrip("/").removesuffix("/completions").removesuffix("/chat") or "/v1"
    return f"{parts.scheme}://{parts.netloc}{path}", parts.query and f"?{parts.query}", unquote(parts.fragment)


def _check_options(choice: ModelChoice) -> None:
    if unfit := [name for name in ("adapter", "precision", "trust_remote_code", "draft") if getattr(choice, name)]:
        raise InputError(f"the option {unfit[0]} is for models that run here, not for an endpoint")
    if choice.decoding not in (None, Decoding.FREE):
        raise InputError("an endpoint cannot be locked: its answers are repaired instead")
    if choice.prompt and choice.prompt not in PROMPTS:
        raise InputError(f"an endpoint takes no prompt named {choice.prompt!r}: choose from {', '.join(PROMPTS)}")
