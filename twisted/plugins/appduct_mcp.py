from twisted.application.service import ServiceMaker

appduct_mcp = ServiceMaker(
    "appduct-mcp", "appduct.mcp.tap", "The appduct MCP server, over Streamable HTTP.", "appduct-mcp"
)
