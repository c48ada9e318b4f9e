// The build replaces this module with a bundle of what it exports. Installed whole, the SDK would bring 17 MiB, most
// of it web servers that a client never loads.
export { Client } from '@modelcontextprotocol/sdk/client/index.js';
export { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
export { StreamableHTTPClientTransport, StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
export type { FetchLike, Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
export { ErrorCode, McpError, type CallToolResult, type ContentBlock } from '@modelcontextprotocol/sdk/types.js';
