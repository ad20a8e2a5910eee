"""The server on Modal: `modal deploy` this file. docs/server.md names its secret and its variables."""

from diacritics.cloud.serving import create_app

app, web = create_app(__file__)
