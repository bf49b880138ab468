"""The official SDK's client on a real `afterwit mcp --stdio`, for synchronous tests."""

import os
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from tests.support.command_line import SCRIPT


class McpSession:
    def __init__(self, portal, client):
        self._portal = portal
        self._client = client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def call(self, tool, request):
        return self._portal.call(self._client.call_tool, tool, request)

    def answer(self, tool, request):
        result = self.call(tool, request)
        assert not result.is_error, result.content
        return result.structured_content


@contextmanager
def mcp_session(home, *, cwd=None, **options):
    server = StdioServerParameters(
        command=str(SCRIPT),
        args=["mcp", "--stdio", "--home", str(home)],
        env=dict(os.environ),
        cwd=cwd,
    )
    client = Client(server, client_info=Implementation(name="test-agent", version="1"), **options)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client) as opened:
        yield McpSession(portal, opened)
