// @fastify/http-proxy with its defaults, in front of the address in the first argument.
import proxy from '@fastify/http-proxy';
import Fastify from 'fastify';

const server = Fastify().register(proxy, { upstream: process.argv[2] });
console.log(JSON.stringify({ url: await server.listen({ host: '127.0.0.1', port: 0 }) }));
