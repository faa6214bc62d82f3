import { GatewayClient, gatewayCommand } from './client.ts';
import { print, printable, printError } from './terminal.ts';
import { destinationOf, writePrivately } from './write-file.ts';

interface ExportOptions {
  url: string;
  broker?: string;
  all?: boolean;
  out?: string;
  json?: boolean;
}

const EXPORT =
  'query ExportResources($broker: String, $all: Boolean) { lists: exportResources(broker: $broker, all: $all) }';

/** Otherwise `apply` would read it as a variable. */
function escaped(_key: unknown, value: unknown): unknown {
  return typeof value === 'string' ? value.replaceAll('${', () => '$${') : value;
}

function jsonOf(lists: object): string[] {
  return JSON.stringify(lists, escaped, 2).split('\n').map(printable);
}

/** All but plain words go in JSON's quotes, where the escapes of `printable` keep their meaning. */
export async function yamlOf(lists: object): Promise<string[]> {
  const { Document, visit } = await import('yaml');
  const document = new Document(lists, escaped, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_key, scalar) {
      if (typeof scalar.value === 'string' && !/^\w[\w./-]*$/.test(scalar.value)) scalar.type = 'QUOTE_DOUBLE';
    },
  });
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }).trimEnd().split('\n').map(printable);
}

async function runExport({ url, broker, all, out, json }: ExportOptions): Promise<void> {
  const gateway = new GatewayClient(url);
  const destination = out === undefined ? null : await destinationOf(out);
  const { lists } = await gateway.request<{ lists: Record<string, object[]> }>(EXPORT, { broker, all });
  const lines = json ? jsonOf(lists) : await yamlOf(lists);
  if (Object.values(lists).some((entries) => entries.some((entry) => 'transformer' in entry)))
    printError(
      "The file holds transformers' properties. Put a variable in the place of any secret before you commit it.",
    );
  if (destination) await writePrivately(destination, Buffer.from(`${lines.join('\n')}\n`));
  else for (const line of lines) print(line);
}

export const exportCommand = gatewayCommand('export')
  .description('write what Tapline owns as a file of resources')
  .option('-b, --broker <name>', 'only what is on this broker')
  .option('--all', 'also what Tapline could adopt')
  .option('-o, --out <file>', 'the file to write, in place of standard output')
  .option('--json', 'write JSON, in place of YAML')
  .action(runExport);
