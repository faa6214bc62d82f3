import { type DestinationStream, destination, pino, stdTimeFunctions } from 'pino';
import type { LogLevel } from '../config/config.ts';
import type { Logger } from '../model/logger.ts';

const SECRET_FIELDS = ['password', 'token', 'authorization', 'secretKey', 'params'];
const MAX_CAUSES = 5;

const SECRETS_IN_TEXT: [RegExp, string][] = [
  // Drizzle ends the message of a failed query with its parameters, which can be message bodies.
  [/\nparams:[\s\S]*/, ''],
  [/(:\/\/)[^\s/]*@/g, '$1[hidden]@'],
  [/(:\/\/[^\s?]{0,2000}\?)[^\s"']+/g, '$1[hidden]'],
  [/\b(Bearer|Basic) +[^\s"']+/g, '$1 [hidden]'],
  [/((?:password|token|secret|secretKey)["']?(?:=|: ?(?=["'])))(?:"[^"]*"|'[^']*'|\S+)/gi, '$1[hidden]'],
];

export interface LoggedError {
  type: string;
  message: string;
  code?: string | number;
  stack?: string;
  cause?: LoggedError;
  errors?: LoggedError[];
}

/** One JSON object a line, on standard output. Writes are synchronous, so an exit loses none. */
export function createLogger(level: LogLevel, output: DestinationStream = destination({ sync: true })): Logger {
  return pino(
    {
      level,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: (error) => describeError(error) },
      redact: { paths: SECRET_FIELDS.flatMap((field) => [field, `*.${field}`]), censor: '[hidden]' },
    },
    output,
  );
}

/** Takes only the named properties: drivers hang queries, parameters, rows and options on their errors. */
export function describeError(error: unknown, depth = 0): LoggedError {
  if (typeof error !== 'object' || error === null) return { type: typeof error, message: scrub(String(error)) };
  const { name, message, code, stack, cause, errors } = error as Record<string, unknown>;
  const text = typeof message === 'string' ? message : '';
  const logged: LoggedError = {
    type: typeof name === 'string' ? name : 'object',
    // PostgreSQL's data exceptions (class 22) quote the value at fault.
    message: scrub(/^22[\dA-Z]{3}$/.test(String(code)) ? text.replace(/"[\s\S]*"/, '[hidden]') : text),
  };
  if (typeof code === 'string' || typeof code === 'number') logged.code = code;
  if (typeof stack === 'string') logged.stack = framesOf(stack, text);
  if (depth >= MAX_CAUSES) return logged;
  if (cause !== undefined) logged.cause = describeError(cause, depth + 1);
  if (Array.isArray(errors)) logged.errors = errors.slice(0, MAX_CAUSES).map((each) => describeError(each, depth + 1));
  return logged;
}

/** A stack starts with the message, whose own lines may look like frames. */
function framesOf(stack: string, message: string): string {
  const lines = stack.replace(message, '').split('\n');
  return lines.filter((line) => line.startsWith('    at ')).join('\n');
}

function scrub(text: string): string {
  return SECRETS_IN_TEXT.reduce((rest, [pattern, replacement]) => rest.replace(pattern, replacement), text);
}
