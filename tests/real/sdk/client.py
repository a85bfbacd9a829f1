"""Lists and calls Bifrost's tools through the official MCP client.

Usage: client.py MODE CALLS COMMAND...

CALLS is a JSON list of [tool, arguments]. What the client saw is printed as JSON.
"""

import asyncio
import json
import os
import sys
from typing import Any

from mcp import Client, StdioServerParameters
from mcp_types import TextContent


async def converse(
    mode: str, calls: list[tuple[str, dict[str, Any]]], command: list[str]
) -> dict[str, object]:
    server = StdioServerParameters(
        command=command[0], args=command[1:], env=dict(os.environ)
    )
    async with Client(server, mode=mode, read_timeout_seconds=120) as client:
        listed = await client.list_tools()
        results = [await client.call_tool(tool, arguments) for tool, arguments in calls]
        return {
            "version": client.protocol_version,
            "tools": [tool.name for tool in listed.tools],
            "results": [
                {
                    "isError": result.is_error,
                    "text": "".join(
                        part.text
                        for part in result.content
                        if isinstance(part, TextContent)
                    ),
                }
                for result in results
            ],
        }


if __name__ == "__main__":
    seen = asyncio.run(converse(sys.argv[1], json.loads(sys.argv[2]), sys.argv[3:]))
    print(json.dumps(seen))
