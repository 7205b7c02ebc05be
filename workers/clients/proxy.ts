import { BlockList, isIPv6 } from 'node:net';
import { Agent, type Dispatcher, EnvHttpProxyAgent, Pool } from 'undici';
import { InputError } from '../../core/errors.ts';

// Servers print this as their address, and people copy it. It too leads to this machine.
const ANY_INTERFACE = '0.0.0.0';

/**
 * For every outgoing request. It follows HTTPS_PROXY, HTTP_PROXY and NO_PROXY, but reaches this machine directly.
 * Give undici's `request` its headers as a plain object: its proxy code drops those of a `Headers`.
 */
export function outgoingDispatcher(options: Pool.Options = {}): Dispatcher {
  const [httpProxy, httpsProxy] = [proxyIn('HTTP_PROXY'), proxyIn('HTTPS_PROXY')];
  if (!httpProxy && !httpsProxy) return new Agent(options);
  const pool = (origin: string | URL, more: object): Pool => new Pool(origin, { ...options, ...more });
  // Most proxies allow a tunnel only to port 443, so plain HTTP is forwarded instead.
  const proxied = { ...options, httpProxy, httpsProxy, proxyTunnel: false, factory: pool };
  return new Agent({
    factory(origin) {
      const { hostname } = new URL(origin);
      const isHere = isLoopback(hostname) || hostname === ANY_INTERFACE;
      return isHere ? new Pool(origin, options) : new EnvHttpProxyAgent(proxied);
    },
  });
}

/** Empty for none. As with curl, `host:port` is enough. The error leaves the value out, as it may hold a password. */
function proxyIn(name: string): string {
  const value = (process.env[name.toLowerCase()] || process.env[name])?.trim();
  if (!value) return '';
  const address = value.includes('://') ? value : `http://${value}`;
  if (!/^(https?|socks5?):$/.test(URL.parse(address)?.protocol ?? ''))
    throw new InputError(`${name} is not a proxy's address; write it like http://proxy.example.com:3128.`);
  return address;
}

/** True for a name or an address, with or without brackets, that only this machine can reach. */
export function isLoopback(host: string): boolean {
  const loopback = new BlockList();
  loopback.addSubnet('127.0.0.0', 8);
  loopback.addAddress('::1', 'ipv6');
  const address = host.replace(/^\[(.*)\]$/, '$1');
  return address.toLowerCase() === 'localhost' || loopback.check(address, isIPv6(address) ? 'ipv6' : 'ipv4');
}
