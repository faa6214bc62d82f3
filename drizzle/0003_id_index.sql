DROP INDEX "tapline"."entries_message_key";--> statement-breakpoint
DROP INDEX "tapline"."entries_correlation_key";--> statement-breakpoint
ALTER TABLE "tapline"."logs" ADD COLUMN "unkeyed_sequence" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
CREATE INDEX "entries_message_key" ON "tapline"."entries" USING btree ("message_key","log","sequence") WHERE "tapline"."entries"."message_key" is not null;--> statement-breakpoint
CREATE INDEX "entries_correlation_key" ON "tapline"."entries" USING btree ("correlation_key","log","sequence") WHERE "tapline"."entries"."correlation_key" is not null;--> statement-breakpoint
UPDATE "tapline"."logs" SET "unkeyed_sequence" = "head_sequence";
