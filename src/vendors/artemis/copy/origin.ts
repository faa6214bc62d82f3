import type { Header } from '../../../model/message.ts';

/**
 * A divert marks its copy with its own name and the original's id: in annotations on an AMQP message, in properties
 * on any other. It overwrites markers of that kind only, so a producer can forge the other kind.
 */
export interface Origin {
  id: string | null;
  /** The producer spoke another protocol, and the broker made this AMQP message from its CORE form. */
  converted: boolean;
}

export function readOrigin(annotations: Header[], properties: Header[], tapPrefix: string): Origin {
  const annotatedDivert = find(annotations, 'x-opt-ORIG-QUEUE');
  const inAnnotations = namesTap(annotatedDivert, tapPrefix);
  const inProperties = namesTap(find(properties, '_AMQ_ORIG_QUEUE'), tapPrefix);
  const looksConverted = hasConverterMarks(annotations, properties);
  if (inAnnotations && inProperties && looksConverted) {
    // A CORE producer can forge annotations (`JMS_AMQP_MA_…`) as well as an AMQP one can forge properties.
    // An AMQP message that looks like this has `x-opt-jms-dest`, so it can only have come through the `.m` divert.
    return { id: null, converted: !annotatedDivert?.value?.endsWith('.m') };
  }
  if (inAnnotations) return { id: idIn(find(annotations, 'x-opt-ORIG-MESSAGE-ID')), converted: false };
  if (inProperties) return { id: idIn(find(properties, '_AMQ_ORIG_MESSAGE_ID')), converted: true };
  return { id: null, converted: looksConverted };
}

/** Annotations that the divert wrote. */
export function isTapAnnotation(name: string): boolean {
  return name.startsWith('x-opt-ORIG-') || name === 'x-opt-routing-type';
}

export function find(headers: Header[], name: string): Header | undefined {
  return headers.find((header) => header.name === name);
}

/** What the broker's converter puts on every message. */
function hasConverterMarks(annotations: Header[], properties: Header[]): boolean {
  return Boolean(
    find(annotations, 'x-opt-jms-msg-type') &&
      find(annotations, 'x-opt-jms-dest') &&
      find(properties, 'JMSXDeliveryCount'),
  );
}

function namesTap(divert: Header | undefined, tapPrefix: string): boolean {
  return divert?.type === 'STRING' && divert.value?.startsWith(`${tapPrefix}.`) === true;
}

function idIn(marker: Header | undefined): string | null {
  return marker?.type === 'LONG' ? marker.value : null;
}
