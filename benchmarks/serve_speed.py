"""The server: one sentence's latency, 64 clients beside the library, and small requests during a large one.

    python benchmarks/serve_speed.py TEXT [WORDS]

TEXT is a file of Arabic paragraphs, of which WORDS words (100,000 by default) are used. Every timing is of a new
process that has not seen the text. The client shares the machine, so it is bare sockets with requests made beforehand.
"""

import asyncio
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable, Iterable
from itertools import cycle, takewhile
from pathlib import Path
from statistics import median, quantiles

import uvloop
from diacritize_speed import ALL, ROUNDS, SYSTEMS, TIMED, paragraphs
from measure import measure

CLIENTS, SENTENCE = 64, 12  # words


def request_for(text: str, route: str = "diacritize", **options: object) -> bytes:
    body = json.dumps({"text": text, **options}, ensure_ascii=False).encode()
    return b"POST /v1/%b HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%b" % (
        route.encode(),
        len(body),
        body,
    )


async def client(port: int, requests: Iterable[bytes]) -> list[float]:
    """The seconds that each request took, over one connection. Any error ends the benchmark."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    seconds = []
    for request in requests:
        start = time.perf_counter()
        writer.write(request)
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(head.partition(b"content-length:")[2].partition(b"\r")[0]))
        seconds.append(time.perf_counter() - start)
        if not head.startswith(b"HTTP/1.1 200"):
            sys.exit(body.decode())
    writer.close()
    return seconds


def on_a_new_server(trial: Callable[[int], Awaitable[object]]) -> object:
    command = [sys.executable, "-m", "diacritics", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"DIACRITICS_TOKEN": ""}) as server:
        try:
            port = int(re.search(rb":(\d+)", server.stdout.readline())[1])
            uvloop.run(client(port, [request_for("نص")]))
            return uvloop.run(trial(port))
        finally:
            server.terminate()


def spread(seconds: list[float]) -> str:
    high = quantiles(seconds, n=100, method="inclusive")[-1]
    return f"median {median(seconds) * 1000:.1f} ms, 99% {high * 1000:.1f} ms, worst {max(seconds) * 1000:.0f} ms"


def throughput(name: str, texts: list[str]) -> None:
    requests, source = list(map(request_for, texts)), "\n".join(texts)

    async def crowd(port: int) -> float:
        start, queue = time.perf_counter(), iter(requests)
        await asyncio.gather(*(client(port, queue) for _ in range(CLIENTS)))
        return time.perf_counter() - start

    def library(cores: int) -> float:
        return float(measure("-c", TIMED.format(SYSTEMS["ours"], ALL), cores=cores, stdin=source.encode()).output)

    rounds = [(on_a_new_server(crowd), library(1), library(2)) for _ in range(ROUNDS)]
    served, one, two = (len(source.split()) / median(seconds) for seconds in zip(*rounds, strict=True))
    print(f"{CLIENTS} clients, {len(texts):,} {name}, no error: {served:,.0f} words/s")
    print(f"  {served / one:.0%} of one library call on one core ({one:,.0f}), {served / two:.0%} on two ({two:,.0f})")


def beside_a_large_request(name: str, large: bytes, small: list[bytes]) -> None:
    async def both(port: int) -> str:
        upload = asyncio.create_task(client(port, [large]))
        seconds = await client(port, takewhile(lambda _: not upload.done(), cycle(small)))
        return f"{spread(seconds)}; {len(seconds):,} in the {upload.result()[0]:.1f} s that it took"

    print(f"sentences during {name}: {on_a_new_server(both)}")


def alone(route: str, sentences: list[str], text: str) -> None:
    small = [request_for(sentence, route) for sentence in sentences]
    print(f"{route}, a sentence of {SENTENCE} words: {spread(on_a_new_server(lambda port: client(port, small)))}")
    (seconds,) = on_a_new_server(lambda port: client(port, [request_for(text, route)]))
    print(f"{route}, the whole text in one request: {len(text.split()) / seconds:,.0f} words/s")


def main(path: str, count: str = "100000") -> None:
    lines = paragraphs(Path(path), int(count))
    text, words = "\n".join(lines), " ".join(lines).split()
    sentences = [" ".join(words[start : start + SENTENCE]) for start in range(0, len(words), SENTENCE)]
    small = list(map(request_for, sentences[:1000]))
    for route in ("diacritize", "punctuate", "correct", "restore"):
        alone(route, sentences[:1000], text)
    throughput("sentences", sentences)
    throughput("paragraphs", lines)
    beside_a_large_request(f"a request of {len(words):,} words", request_for(text), small)
    beside_a_large_request("the same with each word's details", request_for(text, words=True), small)


if __name__ == "__main__":
    main(*sys.argv[1:] or sys.exit(__doc__))
