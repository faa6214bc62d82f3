CREATE TABLE "tapline"."audit_events" (
	"sequence" bigint GENERATED ALWAYS AS IDENTITY (sequence name "tapline"."audit_events_sequence_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"actor" text NOT NULL,
	"action" text NOT NULL,
	"broker" text,
	"node" text,
	"description" text NOT NULL,
	"outcome" text NOT NULL,
	"detail" text,
	"finished_at" timestamp (3) with time zone,
	"attempts" integer DEFAULT 1 NOT NULL,
	CONSTRAINT "audit_events_sequence_unique" UNIQUE("sequence")
);
--> statement-breakpoint
CREATE TABLE "tapline"."gateways" (
	"id" text PRIMARY KEY NOT NULL,
	"host_name" text NOT NULL,
	"session" text NOT NULL,
	"started_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL,
	"brokers" jsonb NOT NULL,
	"unreached" jsonb NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tapline"."leases" (
	"tap_id" text PRIMARY KEY NOT NULL,
	"gateway" text NOT NULL,
	"is_wanted" boolean DEFAULT false NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tapline"."turns" (
	"broker" text NOT NULL,
	"gateway" text NOT NULL,
	"asked_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"is_held" boolean DEFAULT false NOT NULL,
	CONSTRAINT "turns_broker_gateway_pk" PRIMARY KEY("broker","gateway")
);
--> statement-breakpoint
ALTER TABLE "tapline"."restores" ADD COLUMN "gateway" text;--> statement-breakpoint
ALTER TABLE "tapline"."subscriptions" ADD COLUMN "reader" text;--> statement-breakpoint
ALTER TABLE "tapline"."subscriptions" ADD COLUMN "gateway" text;--> statement-breakpoint
ALTER TABLE "tapline"."subscriptions" ADD COLUMN "outstanding" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "tapline"."subscriptions" ADD COLUMN "sent_messages" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "tapline"."leases" ADD CONSTRAINT "leases_tap_id_resources_id_fk" FOREIGN KEY ("tap_id") REFERENCES "tapline"."resources"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tapline"."leases" ADD CONSTRAINT "leases_gateway_gateways_id_fk" FOREIGN KEY ("gateway") REFERENCES "tapline"."gateways"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tapline"."turns" ADD CONSTRAINT "turns_gateway_gateways_id_fk" FOREIGN KEY ("gateway") REFERENCES "tapline"."gateways"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "audit_events_at" ON "tapline"."audit_events" USING btree ("at");--> statement-breakpoint
CREATE UNIQUE INDEX "turns_one_holder" ON "tapline"."turns" USING btree ("broker") WHERE "tapline"."turns"."is_held";