CREATE TABLE "tapline"."replays" (
	"id" text PRIMARY KEY NOT NULL,
	"sequence" bigint GENERATED ALWAYS AS IDENTITY (sequence name "tapline"."replays_sequence_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"tap_id" text NOT NULL,
	"broker" text NOT NULL,
	"node" text NOT NULL,
	"destination" jsonb NOT NULL,
	"per_second" double precision NOT NULL,
	"total" integer NOT NULL,
	"skipped" integer NOT NULL,
	"sent" integer DEFAULT 0 NOT NULL,
	"cursor" text NOT NULL,
	"through" text NOT NULL,
	"state" text DEFAULT 'RUNNING' NOT NULL,
	"detail" text,
	"is_cancelling" boolean DEFAULT false NOT NULL,
	"started_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"started_by" text NOT NULL,
	"finished_at" timestamp (3) with time zone,
	"gateway" text NOT NULL,
	"heard_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "replays_sequence_unique" UNIQUE("sequence")
);
--> statement-breakpoint
ALTER TABLE "tapline"."replays" ADD CONSTRAINT "replays_tap_id_resources_id_fk" FOREIGN KEY ("tap_id") REFERENCES "tapline"."resources"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE UNIQUE INDEX "replays_one_running" ON "tapline"."replays" USING btree ("tap_id") WHERE "tapline"."replays"."state" = 'RUNNING';--> statement-breakpoint
CREATE INDEX "replays_of_tap" ON "tapline"."replays" USING btree ("tap_id","sequence");