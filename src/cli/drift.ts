import { counted } from '../model/plural.ts';
import type { BrokerFiles } from './broker-files.ts';
import { GatewayClient, gatewayCommand, Refusal } from './client.ts';
import { type ComparisonRow, type DriftReport, reportLines } from './drift-report.ts';
import { brokersNamed, ownedResources, unknownBroker } from './owned.ts';
import { CommandError, EXIT, print, printJson } from './terminal.ts';

interface DriftOptions {
  url: string;
  broker: string;
  file?: string;
  properties?: string[];
  json?: boolean;
  onlyNamed?: boolean;
  allowUnverifiable?: boolean;
}

const COMPARE = `query Compare($broker: String!, $xml: String!, $includes: [IncludedFileInput!], $properties: [PropertiesFileInput!], $onlyNamed: Boolean) {
  comparison: compareBrokerXml(broker: $broker, xml: $xml, includes: $includes, properties: $properties, onlyNamed: $onlyNamed) {
    isFragment scope { kind coverage } comparedNodes unreadNodes { node reason }
    differences {
      kind name state message node fields { field file running recorded } ownership { installedBy installedAt reason }
      onRestart { effect message } onReload { effect message } onFreshDeployment { effect message }
    }
    notes { code kind name message }
  }
}`;

/** A broker that cannot be read is part of the report. A file that cannot be read ends the command. */
async function compare(
  gateway: GatewayClient,
  options: DriftOptions,
  { sent }: BrokerFiles,
): Promise<ComparisonRow | Refusal> {
  const { broker, onlyNamed, file } = options;
  try {
    return (await gateway.request<{ comparison: ComparisonRow }>(COMPARE, { broker, onlyNamed, ...sent })).comparison;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.code.startsWith('BROKER_') || error.code === 'REFUSED') return error;
    throw new CommandError(`${file}: ${error.message}`);
  }
}

function verdictOn(
  { broker, owned, comparison }: Omit<DriftReport, 'verdict' | 'reasons'>,
  refusal: Refusal | null,
  allowUnverifiable: boolean,
): Pick<DriftReport, 'verdict' | 'reasons'> {
  const drifted = owned.filter(({ status }) => status.drift.length > 0).length;
  const unready = owned.filter(({ status }) => status.drift.length === 0 && status.state !== 'READY').length;
  const states = comparison?.differences.map(({ state }) => state) ?? [];
  const unverifiable = states.filter((state) => state === 'UNVERIFIABLE').length;
  const different = states.length - unverifiable;

  const drift = [
    drifted > 0 && `${counted(drifted, 'owned resource')} changed on the broker.`,
    different > 0 && `${counted(different, 'difference')} from the file.`,
  ].filter((reason) => typeof reason === 'string');
  const { state, detail } = broker.health;
  const doubts = [
    state === 'UP' ? (refusal?.message ?? false) : `The broker is ${state}. ${detail}`,
    ...(state === 'UP' ? (comparison?.unreadNodes ?? []) : []).map(({ node }) => `Node ${node} could not be read.`),
    unready > 0 && `${counted(unready, 'owned resource')} not READY.`,
    unverifiable > 0 && !allowUnverifiable && `${unverifiable} unverifiable; --allow-unverifiable lets that pass.`,
  ].filter((reason) => typeof reason === 'string');
  const allowed = unverifiable > 0 && allowUnverifiable ? [`${unverifiable} unverifiable, and so not compared.`] : [];
  const agreed = allowed.length > 0 ? 'PARTIAL' : 'NO_DRIFT';
  const verdict = drift.length > 0 ? 'DRIFT' : doubts.length > 0 ? 'UNKNOWN' : agreed;
  return { verdict, reasons: [...drift, ...doubts, ...allowed] };
}

async function runDrift(options: DriftOptions): Promise<void> {
  const { file, onlyNamed, properties } = options;
  if (file === undefined && (onlyNamed || properties))
    throw new CommandError(`${onlyNamed ? '--only-named' : '--properties'} needs --file.`, EXIT.wrongCall);
  const gateway = new GatewayClient(options.url);
  const files = file === undefined ? null : await (await import('./broker-files.ts')).readBrokerFiles(file, properties);
  const [broker] = await brokersNamed(gateway, options.broker);
  if (!broker) throw await unknownBroker(gateway, options.broker);

  const compared = files && (await compare(gateway, options, files));
  const [comparison, refusal] = compared instanceof Refusal ? [null, compared] : [compared, null];
  const facts = { broker, owned: await ownedResources(gateway, broker.name), files: files?.rows ?? [], comparison };
  const report = { ...verdictOn(facts, refusal, options.allowUnverifiable ?? false), ...facts };
  if (options.json) printJson(report);
  else for (const line of reportLines(report)) print(line);
  process.exitCode = report.verdict === 'NO_DRIFT' || report.verdict === 'PARTIAL' ? EXIT.done : EXIT.failed;
}

export const drift = gatewayCommand('drift')
  .description("show how a broker departs from Tapline's records and from a broker.xml; exits with 1 on drift")
  .requiredOption('-b, --broker <name>', 'the broker')
  .option('-f, --file <file>', 'a broker.xml or a part of one, to compare with; - is standard input')
  .option(
    '--properties <files...>',
    'broker properties to lay over the file, in place of the broker.properties beside it',
  )
  .option('--only-named', 'compare only the diverts and settings that the file names')
  .option(
    '--allow-unverifiable',
    'do not fail for what the file leaves open, such as placeholders and missing XIncludes',
  )
  .option('--json', 'print the report as JSON')
  .action(runDrift);
