-- No older gateway may run.
CREATE TABLE "tapline"."segments" (
	"first_sequence" bigint NOT NULL,
	"last_sequence" bigint NOT NULL,
	"messages_before" bigint NOT NULL,
	"bytes_before" bigint NOT NULL,
	"first_at" timestamp (3) with time zone NOT NULL,
	"last_at" timestamp (3) with time zone NOT NULL,
	"log" integer NOT NULL,
	"size" integer NOT NULL,
	"format" smallint NOT NULL,
	"is_gap" boolean NOT NULL,
	"envelopes_compressed" boolean NOT NULL,
	"bodies_compressed" boolean NOT NULL,
	"id_keys" integer[] NOT NULL,
	"envelopes" "bytea" NOT NULL,
	"bodies" "bytea" NOT NULL,
	CONSTRAINT "segments_log_first_sequence_pk" PRIMARY KEY("log","first_sequence")
);--> statement-breakpoint
CREATE INDEX "segments_gaps" ON "tapline"."segments" USING btree ("log","first_sequence") WHERE "tapline"."segments"."is_gap";--> statement-breakpoint
ALTER TABLE "tapline"."segments" ALTER "id_keys" SET STORAGE EXTERNAL, ALTER "envelopes" SET STORAGE EXTERNAL, ALTER "bodies" SET STORAGE EXTERNAL;--> statement-breakpoint
CREATE TABLE "tapline"."id_buckets" (
	"block" bigint NOT NULL,
	"last_at" timestamp (3) with time zone NOT NULL,
	"log" integer NOT NULL,
	"bucket" smallint NOT NULL,
	"keys" integer[] NOT NULL,
	"places" smallint[] NOT NULL,
	CONSTRAINT "id_buckets_log_bucket_block_pk" PRIMARY KEY("log","bucket","block")
);--> statement-breakpoint
ALTER TABLE "tapline"."id_buckets" ADD CONSTRAINT "id_buckets_log_logs_key_fk" FOREIGN KEY ("log") REFERENCES "tapline"."logs"("key") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tapline"."logs" DROP "deleted_sequence", DROP "unkeyed_sequence",
	ADD "oldest_at" timestamp (3) with time zone,
	ADD "merged_sequence" bigint DEFAULT 0 NOT NULL,
	ADD "merged_bytes" bigint DEFAULT 0 NOT NULL,
	ADD "indexed_blocks" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "tapline"."replays" DROP "heard_at";--> statement-breakpoint

-- src/store/log/convert.ts empties and drops this table. Without its indexes, there is room for that.
ALTER TABLE "tapline"."entries" DROP CONSTRAINT "entries_log_sequence_pk";--> statement-breakpoint
DROP INDEX "tapline"."entries_message_key", "tapline"."entries_correlation_key", "tapline"."entries_gaps";--> statement-breakpoint
ALTER TABLE "tapline"."entries" RENAME TO "entries_to_convert";--> statement-breakpoint
DO $$ BEGIN
	IF NOT EXISTS (SELECT FROM "tapline"."entries_to_convert") THEN DROP TABLE "tapline"."entries_to_convert"; END IF;
END $$;--> statement-breakpoint

CREATE TABLE "tapline"."stored_ids" (
	"log" integer NOT NULL,
	"scope" text NOT NULL,
	"total" bigint NOT NULL,
	"ids" text NOT NULL,
	CONSTRAINT "stored_ids_log_scope_total_pk" PRIMARY KEY("log","scope","total")
);--> statement-breakpoint
ALTER TABLE "tapline"."stored_ids" ADD CONSTRAINT "stored_ids_log_logs_key_fk" FOREIGN KEY ("log") REFERENCES "tapline"."logs"("key") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
INSERT INTO "tapline"."stored_ids" SELECT "log", "scope", "total", "ids" FROM "tapline"."receipts";--> statement-breakpoint

-- Only running gateways have rows in "turns".
DROP TABLE "tapline"."receipts", "tapline"."turns";--> statement-breakpoint
CREATE TABLE "tapline"."locks" (
	"broker" text NOT NULL,
	"gateway" text NOT NULL,
	"asked_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"is_held" boolean DEFAULT false NOT NULL,
	CONSTRAINT "locks_broker_gateway_pk" PRIMARY KEY("broker","gateway")
);--> statement-breakpoint
ALTER TABLE "tapline"."locks" ADD CONSTRAINT "locks_gateway_gateways_id_fk" FOREIGN KEY ("gateway") REFERENCES "tapline"."gateways"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE UNIQUE INDEX "locks_one_holder" ON "tapline"."locks" USING btree ("broker") WHERE "tapline"."locks"."is_held";
