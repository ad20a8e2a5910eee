"""What each route answers, to good bodies and bad."""

import gzip
import json

import pytest

import diacritics
from diacritics import annotate, api, diacritize
from diacritics.server import messages
from diacritics.server.limits import MOST_ANNOTATED, MOST_TEXTS
from server.running import TEXT


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (TEXT, {}),
        ("", {}),
        ([], {}),
        ([TEXT, "", 'a "b"\0 😀\r\nكُتب الدرس\n'], {"lexicon": None}),
        ("كُتب الدرس.", {"replace": True, "style": "pausal"}),
        (TEXT, {"lexicon": ["ذَهَبُ"]}),
        ([f"<p title='{TEXT}'>{TEXT}</p>", "<code>كتب</code>"], {"format": "html"}),
    ],
)
def test_the_answer_is_the_librarys(client, text, options):
    assert client.post(text, **options).json == {"output": diacritize(text, **options)}


def test_words_are_the_librarys_however_a_text_is_sliced(client):
    text = f"😀 {TEXT}\r\n" + (TEXT + " " * 977) * 70 + f"\n{TEXT}"
    expected = [one.to_dict() for one in annotate([text, "", TEXT])]
    reply = client.post([text, "", TEXT], words=True).json
    assert reply == {name: [one[name] for one in expected] for name in ("output", "words")}
    assert client.post(TEXT, words=True).json["words"] == expected[2]["words"]
    assert client.post(text).json["output"] == expected[0]["output"]
    assert messages.Word.model_fields.keys() == expected[2]["words"][0].keys()


@pytest.mark.parametrize(
    ("route", "options"),
    [
        ("punctuate", {}),
        ("punctuate", {"format": "html"}),
        ("correct", {"confidence": 1}),
        ("correct", {"format": "markdown"}),
        ("restore", {"confidence": 0.6, "style": "light"}),
        ("restore", {"format": "html"}),
    ],
)
def test_the_other_routes_answer_as_the_library_does(client, route, options):
    text = "ذهب احمد الى المدرسه ثم عاد الى البيت هل رايته <code>الى المدرسه</code>"
    for given in (text, [text, "", TEXT]):
        assert client.post(given, route, **options).json == {"output": getattr(diacritics, route)(given, **options)}


def test_edits_are_the_librarys(client):
    text = "ذهب احمد الى المدرسه"
    edits = [edit._asdict() for edit in api.find_edits(text)]
    assert edits and messages.Edit.model_fields.keys() == edits[0].keys()
    assert client.post(text, "correct", edits=True).json == {"output": api.correct(text), "edits": edits}
    assert client.post(["", text], "correct", edits=True).json["edits"] == [[], edits]


def test_bodies_as_clients_really_send_them(client):
    body = json.dumps({"text": TEXT}).encode()
    as_curl = {"Content-Type": "application/x-www-form-urlencoded"}
    for reply in (client.send(b"\xef\xbb\xbf" + body), client.send(iter([body[:9], body[9:]]), headers=as_curl)):
        assert reply.json == {"output": diacritize(TEXT)}
    assert client.post(",[{" * 2 * MOST_TEXTS, words=True, format="html").status == 422  # commas in a string are text


BAD_BODIES = {
    "invalid_json": [
        *(b"", b"{", b'{"text": "a"} b', b'{"text": "\xff"}', b'{"text": "\\ud800"}', b'{"text": "\xed\xa0\x80"}'),
        *(b'{"\\udc00": 1}', b"[" * 50_000, '{"text": ""}'.encode("utf-16"), gzip.compress(b'{"text": ""}')),
    ],
    "invalid_request": [
        *(b"null", b"[]", b'"a"', b"{}", b'{"text": null}', b'{"text": 1}', b'{"text": ["a", ["b"]]}'),
        *(b'{"text": "", %b}' % option for option in (b'"style": "x"', b'"replace": "no"', b'"format": "docx"')),
        *(b'{"text": "", %b}' % option for option in (b'"model": "x"', b'"threads": 2', b'"lexicon": "names.txt"')),
        b'{"text": "", "words": true, "format": "html"}',
        '{"text": "", "lexicon": ["كتب"]}'.encode(),
    ],
    "too_large": [
        json.dumps({"text": [""] * (MOST_TEXTS + 1)}).encode(),
        b'{"text": [%b[]]}' % (b"[]," * 3 * MOST_TEXTS),
        json.dumps({"text": " " * (MOST_ANNOTATED + 1), "words": True}).encode(),
    ],
}


@pytest.mark.parametrize(("code", "status"), [("invalid_json", 400), ("invalid_request", 422), ("too_large", 413)])
def test_a_bad_body_gets_a_code(client, code, status):
    for body in BAD_BODIES[code]:
        reply = client.send(body)
        assert (reply.status, reply.code) == (status, code), body[:50]
        assert 0 < len(reply.json["detail"]) < 200


def test_each_route_takes_only_its_own_options(client):
    for route, options in [("punctuate", {"style": "full"}), ("restore", {"words": True})]:
        assert "no option" in client.post(TEXT, route, **options).json["detail"]
    for confidence in (0.4, 1.1, float("nan"), "0.9", True):
        assert client.post(TEXT, "correct", confidence=confidence).code == "invalid_request"
    assert client.post(TEXT, "translate").code == "not_found"
    assert (reply := client.get("/v1/diacritize")).code == "method_not_allowed" and reply.headers["Allow"] == "POST"
