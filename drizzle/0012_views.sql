CREATE TABLE "tapline"."view_keys" (
	"block" bigint NOT NULL,
	"log" integer NOT NULL,
	"bucket" smallint NOT NULL,
	"rule" text NOT NULL,
	"keys" integer[] NOT NULL,
	"places" smallint[] NOT NULL,
	CONSTRAINT "view_keys_log_rule_block_bucket_pk" PRIMARY KEY("log","rule","block","bucket")
);
--> statement-breakpoint
ALTER TABLE "tapline"."installation" ADD COLUMN "cursor_key" uuid DEFAULT gen_random_uuid() NOT NULL;--> statement-breakpoint
ALTER TABLE "tapline"."view_keys" ADD CONSTRAINT "view_keys_log_logs_key_fk" FOREIGN KEY ("log") REFERENCES "tapline"."logs"("key") ON DELETE cascade ON UPDATE no action;