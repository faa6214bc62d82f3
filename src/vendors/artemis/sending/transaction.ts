import rhea, { type Sender as Link, type Typed } from 'rhea';
import type { AmqpValue } from '../../../message/amqp/value.ts';
import { writeValue } from '../../../message/amqp/writer.ts';
import { section } from './encode.ts';

// Artemis accepts a message whose duplicate id it has seen, and drops it. Only in a transaction does it say so. rhea has
// no transactions, so this file reaches into one session's frames.

const CODE = { accepted: 0x24, coordinator: 0x30, declare: 0x31, discharge: 0x32, declared: 0x33, inTransaction: 0x34 };

/** Of a transfer frame. rhea has no setter for it. */
const STATE_FIELD = 7;

/** More than the state takes in a frame. */
const STATE_BYTES = 64;

interface Frames {
  outgoing: { compute_max_payload(tag: Buffer): number | undefined };
  output(frame: { handle?: number; delivery_tag?: Buffer; value: unknown[] }, payload?: Buffer): void;
  on_attach(frame: { performative: { name: string; target: Typed | null } }): void;
  on_disposition(frame: { performative: { state?: Typed } }): void;
}

function described(code: number, fields: Typed[]): Typed {
  return rhea.types.described(rhea.types.wrap_ulong(code), rhea.types.wrap_list(fields));
}

/** A whole message. rhea's encoder would lose the body's descriptor. */
function request(code: number, fields: AmqpValue[]): Buffer {
  const descriptor: AmqpValue = { type: 'ULONG', value: BigInt(code) };
  return section('value', writeValue({ type: 'DESCRIBED', descriptor, value: { type: 'LIST', value: fields } }));
}

/** Puts all that `link` sends in one transaction. Send `declare` on the coordinator first, and `commit` last. */
export function transactionOn(link: Link): { coordinator: Link; declare(): Buffer; commit(): Buffer } {
  const coordinator = link.session.open_sender({});
  const localOf = (each: Link) => (each as unknown as { local: { handle: number; attach: { target: Typed } } }).local;
  localOf(coordinator).attach.target = described(CODE.coordinator, []);
  const session = link.session as unknown as Frames;
  const { output, on_attach, on_disposition } = session;
  const { outgoing } = session;
  const { compute_max_payload } = outgoing;
  outgoing.compute_max_payload = (tag) => {
    const bytes = compute_max_payload.call(outgoing, tag);
    return bytes && bytes - STATE_BYTES;
  };
  let id: Typed;
  session.on_attach = (frame) => {
    if (frame.performative.name === coordinator.name) frame.performative.target = null;
    on_attach.call(session, frame);
  };
  session.output = (frame, payload) => {
    if (frame.delivery_tag && frame.handle === localOf(link).handle)
      frame.value[STATE_FIELD] = described(CODE.inTransaction, [id]);
    output.call(session, frame, payload);
  };
  session.on_disposition = (frame) => {
    const { state } = frame.performative;
    const code = state?.descriptor?.value;
    if (code === CODE.declared) id = state?.value[0];
    if (code === CODE.declared || code === CODE.inTransaction)
      frame.performative.state = state?.value[1] ?? described(CODE.accepted, []);
    on_disposition.call(session, frame);
  };
  return {
    coordinator,
    declare: () => request(CODE.declare, []),
    commit: () =>
      request(CODE.discharge, [
        { type: 'BINARY', value: id.value },
        { type: 'BOOLEAN', value: false },
      ]),
  };
}
