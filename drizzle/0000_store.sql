CREATE SCHEMA "tapline";
--> statement-breakpoint
CREATE TABLE "tapline"."checkpoints" (
	"log" integer NOT NULL,
	"node" text NOT NULL,
	"scope" text NOT NULL,
	"state" jsonb NOT NULL,
	CONSTRAINT "checkpoints_log_node_pk" PRIMARY KEY("log","node")
);
--> statement-breakpoint
CREATE TABLE "tapline"."entries" (
	"sequence" bigint NOT NULL,
	"messages" bigint NOT NULL,
	"bytes" bigint NOT NULL,
	"captured_at" timestamp (3) with time zone NOT NULL,
	"log" integer NOT NULL,
	"format" smallint NOT NULL,
	"is_gap" boolean NOT NULL,
	"node" text NOT NULL,
	"envelope" "bytea" NOT NULL,
	"body" "bytea" NOT NULL,
	CONSTRAINT "entries_log_sequence_pk" PRIMARY KEY("log","sequence")
);
--> statement-breakpoint
CREATE TABLE "tapline"."installation" (
	"is_only_row" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"id" text NOT NULL,
	CONSTRAINT "installation_has_one_row" CHECK ("tapline"."installation"."is_only_row")
);
--> statement-breakpoint
CREATE TABLE "tapline"."logs" (
	"key" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "tapline"."logs_key_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"tap_id" text,
	"epoch" bigint DEFAULT 0 NOT NULL,
	"head_sequence" bigint DEFAULT 0 NOT NULL,
	"head_messages" bigint DEFAULT 0 NOT NULL,
	"head_bytes" bigint DEFAULT 0 NOT NULL,
	"trimmed_sequence" bigint DEFAULT 0 NOT NULL,
	"trimmed_messages" bigint DEFAULT 0 NOT NULL,
	"trimmed_bytes" bigint DEFAULT 0 NOT NULL,
	"trimmed_through" timestamp (3) with time zone,
	"deleted_sequence" bigint DEFAULT 0 NOT NULL,
	CONSTRAINT "logs_tap_id_unique" UNIQUE("tap_id")
);
--> statement-breakpoint
CREATE TABLE "tapline"."receipts" (
	"log" integer NOT NULL,
	"scope" text NOT NULL,
	"total" bigint NOT NULL,
	"ids" text NOT NULL,
	CONSTRAINT "receipts_log_scope_total_pk" PRIMARY KEY("log","scope","total")
);
--> statement-breakpoint
CREATE TABLE "tapline"."resources" (
	"id" text PRIMARY KEY NOT NULL,
	"broker" text NOT NULL,
	"kind" text NOT NULL,
	"name" text NOT NULL,
	"spec" jsonb NOT NULL,
	"generation" integer NOT NULL,
	"intent" text NOT NULL,
	"accepted_hazards" jsonb NOT NULL,
	"status" jsonb NOT NULL,
	"created_at" timestamp (3) with time zone NOT NULL,
	"installed_by" text NOT NULL,
	"installed_at" timestamp (3) with time zone NOT NULL,
	"reason" text,
	CONSTRAINT "resources_name" UNIQUE("broker","kind","name")
);
--> statement-breakpoint
ALTER TABLE "tapline"."checkpoints" ADD CONSTRAINT "checkpoints_log_logs_key_fk" FOREIGN KEY ("log") REFERENCES "tapline"."logs"("key") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tapline"."logs" ADD CONSTRAINT "logs_tap_id_resources_id_fk" FOREIGN KEY ("tap_id") REFERENCES "tapline"."resources"("id") ON DELETE set null ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tapline"."receipts" ADD CONSTRAINT "receipts_log_logs_key_fk" FOREIGN KEY ("log") REFERENCES "tapline"."logs"("key") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE UNIQUE INDEX "resources_tap_name" ON "tapline"."resources" USING btree ("name") WHERE "tapline"."resources"."kind" = 'TAP';