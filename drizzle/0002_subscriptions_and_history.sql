CREATE TABLE "tapline"."subscriptions" (
	"id" text PRIMARY KEY NOT NULL,
	"tap_id" text NOT NULL,
	"principal" text NOT NULL,
	"name" text NOT NULL,
	"filter" text,
	"acknowledgement" text NOT NULL,
	"max_unacknowledged" integer NOT NULL,
	"inactive_timeout_ms" bigint NOT NULL,
	"acknowledged_sequence" bigint NOT NULL,
	"acknowledged_messages" bigint NOT NULL,
	"idle_since" bigint,
	"created_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tapline"."tallies" (
	"log" integer NOT NULL,
	"starts_at" timestamp (3) with time zone NOT NULL,
	"messages" bigint NOT NULL,
	"bytes" bigint NOT NULL,
	"gaps" bigint NOT NULL,
	"missed" bigint NOT NULL,
	CONSTRAINT "tallies_log_starts_at_pk" PRIMARY KEY("log","starts_at")
);
--> statement-breakpoint
CREATE TABLE "tapline"."unattended" (
	"broker" text NOT NULL,
	"key" text NOT NULL,
	"since" timestamp (3) with time zone NOT NULL,
	"state" jsonb NOT NULL,
	CONSTRAINT "unattended_broker_key_pk" PRIMARY KEY("broker","key")
);
--> statement-breakpoint
ALTER TABLE "tapline"."entries" ADD COLUMN "message_key" integer;--> statement-breakpoint
ALTER TABLE "tapline"."entries" ADD COLUMN "correlation_key" integer;--> statement-breakpoint
ALTER TABLE "tapline"."installation" ADD COLUMN "uptime_ms" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "tapline"."subscriptions" ADD CONSTRAINT "subscriptions_tap_id_resources_id_fk" FOREIGN KEY ("tap_id") REFERENCES "tapline"."resources"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tapline"."tallies" ADD CONSTRAINT "tallies_log_logs_key_fk" FOREIGN KEY ("log") REFERENCES "tapline"."logs"("key") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "subscriptions_tap" ON "tapline"."subscriptions" USING btree ("tap_id");--> statement-breakpoint
CREATE INDEX "entries_message_key" ON "tapline"."entries" USING btree ("message_key") WHERE "tapline"."entries"."message_key" is not null;--> statement-breakpoint
CREATE INDEX "entries_correlation_key" ON "tapline"."entries" USING btree ("correlation_key") WHERE "tapline"."entries"."correlation_key" is not null;--> statement-breakpoint
CREATE INDEX "entries_gaps" ON "tapline"."entries" USING btree ("log","sequence") WHERE "tapline"."entries"."is_gap";