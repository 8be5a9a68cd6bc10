"""The server on Ray Serve, for more live streams than one machine holds.

    serve run ray_serve:build models=en-names,en-speech replicas=8

A WebSocket stays with one replica for its whole life, so replicas share nothing.
"""

import os

from ray import serve
from ray.serve import Application
from starlette.types import ASGIApp

from tagstream.serve.app import create_app
from tagstream.serve.settings import Settings


def build(arguments: dict[str, str]) -> Application:
    names = arguments.get("models", "en-names").split(",")
    settings = Settings(token=os.environ.get("TAGSTREAM_TOKEN") or None)

    def app() -> ASGIApp:  # runs in each replica, which loads its own models
        return create_app({name: name for name in names}, settings)

    @serve.deployment(
        num_replicas=int(arguments.get("replicas", 2)),
        # An open WebSocket is an ongoing request, and Ray's default allows only five.
        max_ongoing_requests=settings.max_streams,
        logging_config={"enable_access_log": False},
    )
    @serve.ingress(app)
    class Tagstream:
        pass

    return Tagstream.bind()
