import type { z } from 'zod';
import { configurationKeys, MEANINGS } from './docs/configuration.ts';

type Node = z.core.JSONSchema.JSONSchema;

/** The loader reads every scalar as text, whatever an editor takes it for. */
const SCALAR = { type: ['string', 'number', 'boolean'] };
const VARIABLE = { type: 'string', pattern: '\\$\\{\\w+\\}' };

function descriptionOf(node: Node, key: string): string | undefined {
  // A link in the docs leads nowhere from an editor.
  const meaning = MEANINGS[key]?.replace(/\[([^\]]+)\]\([^)]+\)/g, '$1');
  const item = node.items as Node | undefined;
  return meaning && `${meaning} It takes ${item ? `a list, each ${item.description}` : node.description}.`;
}

function shapeOf(node: Node, key: string): object {
  // A section whose keys are all commented out is null.
  const type = node.default === undefined ? node.type : [node.type, 'null'];
  if (node.items) return { type, minItems: node.minItems || undefined, items: shapeOf(node.items as Node, `${key}[]`) };
  if (node.properties) {
    const properties = Object.entries(node.properties as Record<string, Node>).map(([name, child]) => {
      const path = key ? `${key}.${name}` : name;
      return [name, { description: descriptionOf(child, path), ...shapeOf(child, path) }];
    });
    return { type, additionalProperties: false, required: node.required, properties: Object.fromEntries(properties) };
  }
  if (node.type === 'object') return { type };
  const choices = /^one of (\w+(?:, \w+)*)$/.exec(node.description ?? '')?.[1]?.split(', ');
  return { default: node.default, ...(choices ? { anyOf: [{ enum: choices }, VARIABLE] } : SCALAR) };
}

/** The JSON Schema of tapline.yaml, as text. Ranges and the rules between values are left to the loader. */
export function configurationSchema(): string {
  const head = { $schema: 'http://json-schema.org/draft-07/schema#', title: "Tapline's configuration" };
  return `${JSON.stringify({ ...head, ...shapeOf(configurationKeys(), '') }, null, 2)}\n`;
}
