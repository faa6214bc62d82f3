export const AUDIT_ACTIONS = {
  BROKER_WRITE: 'One write to one node of a broker.',
  MUTATION: 'A mutation other than `acknowledge`. Each of its writes to a broker has an event of its own.',
  STREAM_OPEN: "The opening of `capturedMessages`, `durableMessages` or a view's subscription.",
  BROWSE: 'A page of `browseQueue`.',
  BACKUP_DOWNLOAD: "A backup's bytes were released to a caller.",
  SCHEDULED_BACKUP: "An attempt to take a broker's scheduled backup.",
  BACKUP_EXPIRY: 'Retention removed a scheduled or safety backup.',
} as const;

export const AUDIT_OUTCOMES = {
  UNKNOWN: 'Under way, or its end was never heard: a crash, a timeout or an unreachable broker. It may have happened.',
  ACCEPTED: "The broker answered success. That is not verification, which the resource's or restore's status gives.",
  SUCCEEDED:
    'The mutation answered success, the stream opened, the browse was allowed, or the backup was released, stored or removed.',
  FAILED: 'It was answered with an error. A write of several calls may have got part of the way.',
  NOT_SENT: 'The gateway was stopping or had lost its lease, and did not make the write.',
} as const;

export type AuditAction = keyof typeof AUDIT_ACTIONS;
export type AuditOutcome = keyof typeof AUDIT_OUTCOMES;

/** What is about to be done. It holds no secret, message body or filter. */
export interface Attempt {
  actor: string;
  action: AuditAction;
  broker: string | null;
  node: string | null;
  description: string;
}

export interface AuditEnding {
  outcome: AuditOutcome;
  detail: string | null;
}

export interface AuditEvent extends Attempt, AuditEnding {
  sequence: number;
  at: Date;
  finishedAt: Date | null;
  attempts: number;
}
