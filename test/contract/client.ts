// A client of the contract's operations. `npm run contract` compiles it against types generated from the schema,
// so a field that changes its type, or may newly be null, is an error here.
import type { TypedDocumentNode } from '@graphql-typed-document-node/core';
import { print } from 'graphql';
import type { Client } from 'graphql-ws';
import { type FragmentType, useFragment as unmask } from './generated/fragment-masking.js';
import * as api from './generated/graphql.js';

async function* run<Data, Variables extends Record<string, unknown>>(
  client: Client,
  document: TypedDocumentNode<Data, Variables>,
  variables: NoInfer<Variables>,
): AsyncGenerator<Data, void> {
  for await (const { data, errors } of client.iterate<Data>({ query: print(document), variables })) {
    if (!data || errors) throw new Error(errors?.[0]?.message);
    yield data;
  }
}

async function only<Data>(results: AsyncIterable<Data>): Promise<Data> {
  for await (const data of results) return data;
  throw new Error('The gateway gave no result.');
}

function refusal(failure: FragmentType<typeof api.ProblemFragmentDoc>): Error {
  const { code, message, hazards } = unmask(api.ProblemFragmentDoc, failure);
  const toAccept = hazards.filter(({ severity }) => severity === 'HARMFUL').map((hazard) => hazard.code);
  return new Error(message, { cause: code === 'CONFIRMATION_REQUIRED' ? toAccept : code });
}

function tapInput(name: string, address: string): api.InstallTapInput {
  return {
    broker: 'main',
    name,
    source: { artemis: { address, filter: "region = 'EU'" } },
    buffer: { maxMessages: 1000, maxBytes: 1_048_576, maxAge: '10m' },
    retention: { maxBytes: '1073741824' },
    removeAt: new Date(Date.now() + 3_600_000).toISOString(),
  };
}

export async function activeNodes(client: Client): Promise<{ name: string; version?: string | null }[]> {
  const { brokers } = await only(run(client, api.BrokersDocument, {}));
  return brokers
    .filter(({ kind, health }) => kind === 'ARTEMIS' && health.state === 'UP')
    .flatMap(({ brokerNodes }) => brokerNodes.filter(({ active }) => active));
}

export async function planTap(client: Client, name: string, address: string): Promise<string[]> {
  const { plan } = await only(run(client, api.PlanDocument, { change: { installTap: tapInput(name, address) } }));
  return [
    ...(plan?.steps ?? []).map(({ description }) => description),
    ...(plan?.hazards ?? []).map(({ message }) => message),
  ];
}

export async function installTap(
  client: Client,
  name: string,
  address: string,
): Promise<{ id: string; generation: number }> {
  const { installTap: result } = await only(run(client, api.InstallTapDocument, { input: tapInput(name, address) }));
  if (result.__typename === 'Failure') throw refusal(result);
  return result.tap;
}

export async function isReady(client: Client, name: string): Promise<boolean> {
  const { tap } = await only(run(client, api.TapStatusDocument, { tap: name }));
  return tap?.status.state === 'READY';
}

/** Resolves with what is still on the broker. */
export async function removeTap(client: Client, name: string): Promise<{ name: string; node: string }[]> {
  const { removeTap: result } = await only(run(client, api.RemoveTapDocument, { input: { name } }));
  if (result.__typename === 'Failure') throw refusal(result);
  return result.pending;
}

export async function divertXml(client: Client, name: string): Promise<string | null | undefined> {
  const input = { broker: 'main', name, address: 'ORDERS', forwardingAddress: 'AUDIT' };
  const { installDivert: result } = await only(run(client, api.InstallDivertDocument, { input }));
  if (result.__typename === 'Failure') throw refusal(result);
  return result.divert.brokerXml;
}

export async function restrict(client: Client, match: string): Promise<void> {
  const where = { broker: 'main', match };
  const values = { maxDeliveryAttempts: 3, addressFullMessagePolicy: 'DROP', maxSizeBytes: '20971520' } as const;
  await only(run(client, api.InstallAddressSettingDocument, { input: { ...where, values } }));
  const grants: api.GrantInput[] = [{ role: 'billing', permissions: ['SEND', 'CONSUME'] }];
  await only(run(client, api.InstallSecuritySettingDocument, { input: { ...where, grants } }));
}

export async function onlyRunning(client: Client, xml: string): Promise<string[] | undefined> {
  const { compareBrokerXml } = await only(run(client, api.CompareBrokerXmlDocument, { broker: 'main', xml }));
  return compareBrokerXml?.differences.filter(({ state }) => state === 'ONLY_RUNNING').map(({ name }) => name);
}

type Entry =
  | { cursor: string; at: Date; headers: string[]; bytes: Buffer; size: bigint; isWhole: boolean }
  | { cursor: string; at: Date; missed: bigint | null };

export async function* follow(client: Client, tap: string, after: string | null): AsyncGenerator<Entry, void> {
  let position = after;
  for await (const { capturedMessages } of run(client, api.CapturedDocument, { tap, after, start: 'OLDEST' })) {
    const batch = unmask(api.BatchFragmentDoc, capturedMessages);
    if (position !== null && batch.previousCursor !== position) throw new Error('A batch was missed.');
    position = batch.cursor;
    for (const { cursor, to, accuracy, missed } of unmask(api.LossFragmentDoc, batch.gaps)) {
      yield { cursor, at: new Date(to), missed: accuracy === 'EXACT' && missed ? BigInt(missed) : null };
    }
    for (const { cursor, capturedAt, headers, body } of unmask(api.MessageFragmentDoc, batch.messages)) {
      yield {
        cursor,
        at: new Date(capturedAt),
        headers: headers.map(({ name }) => name),
        bytes: Buffer.from(body.base64, 'base64'),
        size: BigInt(body.sizeBytes satisfies string),
        isWhole: !body.truncated,
      };
    }
  }
}

export async function* durably(
  client: Client,
  tap: string,
  name: string,
): AsyncGenerator<string | null | undefined, void> {
  for await (const { durableMessages } of run(client, api.DurableDocument, { tap, name })) {
    const batch = unmask(api.BatchFragmentDoc, durableMessages);
    yield* unmask(api.MessageFragmentDoc, batch.messages).map(({ body }) => body.text);
    const { acknowledge } = await only(
      run(client, api.AcknowledgeDocument, { input: { tap, name, through: batch.cursor } }),
    );
    if (acknowledge.__typename === 'Failure') throw refusal(acknowledge);
  }
}

export async function searchedThrough(client: Client, name: string): Promise<string | null | undefined> {
  const filter = { json: [{ path: 'order.id', equals: '4471' }], headers: [{ name: 'region', equals: 'EU' }] };
  const { tap } = await only(run(client, api.HistoryDocument, { tap: name, first: 10, filter }));
  return tap?.messages?.pageInfo.endCursor;
}

export async function backUp(client: Client, vhost: string): Promise<{ summary: string; omitted: string[] }> {
  const { createBackup: result } = await only(
    run(client, api.CreateBackupDocument, { input: { broker: 'rabbit', vhost } }),
  );
  if (result.__typename === 'Failure') throw refusal(result);
  return result.backup;
}

// The compiler reports each of these directives if the generated types stop refusing the line below it.
export function wrongCalls(client: Client): void {
  // @ts-expect-error: a change is exactly one mutation
  void run(client, api.PlanDocument, { change: { installTap: tapInput('a', 'A'), removeTap: { name: 'a' } } });
  // @ts-expect-error: a stream needs its tap
  void run(client, api.CapturedDocument, { start: 'NOW' });
  // @ts-expect-error: a duration has a unit
  void run(client, api.InstallTapDocument, { input: { ...tapInput('a', 'A'), buffer: { maxAge: 600 } } });
}
