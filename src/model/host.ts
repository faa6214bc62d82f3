const LOOPBACK = /^(localhost|::1|127(\.(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)){3})$/;

/** Drops the brackets that an IPv6 address has in a URL, and the case that no host name has. */
export function bareHost(host: string): string {
  return host.toLowerCase().replace(/^\[(.*)\]$/, '$1');
}

export function isLoopback(host: string): boolean {
  return LOOPBACK.test(bareHost(host));
}

/** Whether nobody on the network can alter what this URL answers. */
export function isTamperProof({ protocol, hostname }: URL): boolean {
  return protocol === 'https:' || (protocol === 'http:' && isLoopback(hostname));
}
