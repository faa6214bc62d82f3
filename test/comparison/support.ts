import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';

export const MAIN = join(import.meta.dirname, '../../dist/cli/main.js');

export const COMPARE = `query ($xml: String!, $onlyNamed: Boolean) {
  compareBrokerXml(broker: "main", xml: $xml, onlyNamed: $onlyNamed) {
    isFragment scope { kind coverage } comparedNodes unreadNodes { node }
    differences {
      kind name state message node fields { field file running recorded } ownership { name }
      onRestart { effect } onReload { effect } onFreshDeployment { effect }
    }
    notes { code name }
  }
}`;

export async function compare(gateway, xml: string, onlyNamed?: boolean) {
  return (await gateway.data(COMPARE, { xml, onlyNamed })).compareBrokerXml;
}

/** Each difference as `STATE name`. */
export async function verdicts(gateway, xml: string, onlyNamed?: boolean) {
  return (await compare(gateway, xml, onlyNamed)).differences.map(({ state, name }) => `${state} ${name}`);
}

/** What a restart, a reload and a fresh deployment do. */
export function effects({ onRestart, onReload, onFreshDeployment }) {
  return [onRestart.effect, onReload.effect, onFreshDeployment.effect];
}

/** Runs a mutation on the broker `main`, and expects it to succeed. */
export async function change(gateway, mutation: string, input: object) {
  const type = mutation[0].toUpperCase() + mutation.slice(1);
  const query = `mutation ($input: ${type}Input!) { result: ${mutation}(input: $input) { __typename ... on Failure { message } } }`;
  const { result } = await gateway.data(query, { input: { broker: 'main', ...input } });
  expect(result).toEqual({ __typename: `${type}Success` });
}

export const divertXml = (name: string, more = '', address = `${name}.in`) =>
  `<divert name="${name}"><address>${address}</address><forwarding-address>${name}.out</forwarding-address>${more}</divert>`;

export const divertInput = (name: string) => ({
  name,
  address: `${name}.in`,
  forwardingAddress: `${name}.out`,
  acceptHazards: ['TARGET_MISSING'],
});

export const divertJson = (name: string, more = {}) =>
  JSON.stringify({ name, address: `${name}.in`, 'forwarding-address': `${name}.out`, ...more });

export const settingXml = (match: string, body: string) =>
  `<address-setting match="${match}">${body}</address-setting>`;

/** A broker.xml with more entries. */
export function extended(xml: string, { diverts = '', settings = '', security = '' }) {
  return xml
    .replace('</address-settings>', () => `${settings}</address-settings>${diverts && `<diverts>${diverts}</diverts>`}`)
    .replace('</security-settings>', () => `${security}</security-settings>`);
}

/** The address of a server that hangs up on everyone, until the test ends. */
export async function deadAddress() {
  const server = createServer((socket) => socket.once('data', () => socket.destroy())).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return `127.0.0.1:${server.address().port}`;
}

/** The built command, without a terminal. */
export function tapline(args: string[], { env = {}, input = '' as string | Buffer } = {}) {
  return new Promise<{ status: number; stdout: string; stderr: string }>((resolve) => {
    const options = { env: { PATH: process.env.PATH, ...env } };
    const child = execFile(process.execPath, [MAIN, ...args], options, (error, stdout, stderr) =>
      resolve({ status: Number(error?.code ?? 0), stdout, stderr }),
    );
    child.stdin?.on('error', () => undefined).end(input);
  });
}
