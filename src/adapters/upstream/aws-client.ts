// The build replaces this module with a bundle of what it exports, which is far smaller than the packages.
export { defaultProvider } from '@aws-sdk/credential-provider-node';
export { Sha256 } from '@smithy/core/checksum';
export { SignatureV4 } from '@smithy/signature-v4';
