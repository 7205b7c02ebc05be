import { BlockList, isIPv6 } from 'node:net';

/** True for a name or an address, with or without brackets, that only this machine can reach. */
export function isLoopback(host: string): boolean {
  const loopback = new BlockList();
  loopback.addSubnet('127.0.0.0', 8);
  loopback.addAddress('::1', 'ipv6');
  const address = host.replace(/^\[(.*)\]$/, '$1');
  return address.toLowerCase() === 'localhost' || loopback.check(address, isIPv6(address) ? 'ipv6' : 'ipv4');
}
