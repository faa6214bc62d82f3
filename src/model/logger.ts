type Write = (fields: object, message: string) => void;

/** The part of pino that Tapline uses. An error goes in the field `err`. */
export interface Logger {
  debug: Write;
  info: Write;
  warn: Write;
  error: Write;
  child(fields: Record<string, unknown>): Logger;
}
