CREATE TABLE "tapline"."reclaimed_subscriptions" (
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
	"created_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "tapline"."reclaimed_subscriptions" ADD CONSTRAINT "reclaimed_subscriptions_tap_id_resources_id_fk" FOREIGN KEY ("tap_id") REFERENCES "tapline"."resources"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "reclaimed_subscriptions_tap" ON "tapline"."reclaimed_subscriptions" USING btree ("tap_id");