import { Command } from 'commander';

/** The commands of `tapline`. main.ts runs them as it loads, so that call is caught. */
export const program = await new Promise<Command>((resolve, reject) => {
  const { parseAsync } = Command.prototype;
  Command.prototype.parseAsync = async function (this: Command) {
    Command.prototype.parseAsync = parseAsync;
    resolve(this);
    return this;
  };
  import('../../src/cli/main.ts').catch(reject);
});
