"""Goes from a bare URL to a search with the official Python client.

Usage: client.py ENDPOINT. It prints the URL to approve, and then the search's result.
"""

import asyncio
import json
import sys

import httpx2
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client


async def show(url: str) -> None:
    """Print where the client's own loopback page leads."""
    async with httpx2.AsyncClient() as http:
        print((await http.get(url)).headers["location"], flush=True)


async def main(endpoint: str) -> None:
    auth = BrowserAuth("Python client", open_url=show)
    async with (
        httpx2.AsyncClient(auth=auth) as http,
        Client(streamable_http_client(endpoint, http_client=http)) as client,
    ):
        result = await client.call_tool("search", {"q": "budget"})
        print(json.dumps(result.structured_content))


asyncio.run(main(sys.argv[1]))
