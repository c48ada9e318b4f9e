// The build replaces this module with a bundle of what it exports. Installed whole, the SDK would bring 13 MiB.
export {
  Client,
  ProtocolError,
  ProtocolErrorCode,
  SdkHttpError,
  StreamableHTTPClientTransport,
  type ContentBlock,
  type FetchLike,
  type Transport,
} from '@modelcontextprotocol/client';
export { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
