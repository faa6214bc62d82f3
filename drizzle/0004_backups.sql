CREATE TABLE "tapline"."backup_downloads" (
	"sequence" bigint GENERATED ALWAYS AS IDENTITY (sequence name "tapline"."backup_downloads_sequence_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"backup_id" text NOT NULL,
	"sha256" text NOT NULL,
	"broker" text,
	"format" text NOT NULL,
	"principal" text NOT NULL,
	"address" text,
	"at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "backup_downloads_backup_id_sequence_pk" PRIMARY KEY("backup_id","sequence"),
	CONSTRAINT "backup_downloads_sequence_unique" UNIQUE("sequence")
);
--> statement-breakpoint
CREATE TABLE "tapline"."backup_parts" (
	"backup_id" text NOT NULL,
	"position" integer NOT NULL,
	"bytes" "bytea" NOT NULL,
	CONSTRAINT "backup_parts_backup_id_position_pk" PRIMARY KEY("backup_id","position")
);
--> statement-breakpoint
CREATE TABLE "tapline"."backups" (
	"id" text PRIMARY KEY NOT NULL,
	"sequence" bigint GENERATED ALWAYS AS IDENTITY (sequence name "tapline"."backups_sequence_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"source" text NOT NULL,
	"kind" text NOT NULL,
	"broker" text,
	"vhost" text,
	"contents" text NOT NULL,
	"names" text NOT NULL,
	"sha256" text NOT NULL,
	"size" integer NOT NULL,
	"key_id" text NOT NULL,
	"seal_version" smallint NOT NULL,
	"created_at" timestamp (3) with time zone NOT NULL,
	"created_by" text NOT NULL,
	CONSTRAINT "backups_sequence_unique" UNIQUE("sequence")
);
--> statement-breakpoint
CREATE TABLE "tapline"."restore_objects" (
	"restore_id" text NOT NULL,
	"position" integer NOT NULL,
	"section" text NOT NULL,
	"name" text NOT NULL,
	"outcome" text NOT NULL,
	"detail" text,
	CONSTRAINT "restore_objects_restore_id_position_pk" PRIMARY KEY("restore_id","position")
);
--> statement-breakpoint
CREATE TABLE "tapline"."restores" (
	"id" text PRIMARY KEY NOT NULL,
	"sequence" bigint GENERATED ALWAYS AS IDENTITY (sequence name "tapline"."restores_sequence_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"turn" integer NOT NULL,
	"backup_id" text NOT NULL,
	"safety_backup_id" text,
	"broker" text NOT NULL,
	"vhost" text,
	"mode" text NOT NULL,
	"force" boolean NOT NULL,
	"digest" text NOT NULL,
	"state" text NOT NULL,
	"progress" jsonb NOT NULL,
	"summary" text,
	"detail" text,
	"counts" jsonb,
	"started_at" timestamp (3) with time zone NOT NULL,
	"started_by" text NOT NULL,
	"finished_at" timestamp (3) with time zone,
	CONSTRAINT "restores_sequence_unique" UNIQUE("sequence"),
	CONSTRAINT "restores_turn" UNIQUE("broker","turn")
);
--> statement-breakpoint
ALTER TABLE "tapline"."backup_parts" ADD CONSTRAINT "backup_parts_backup_id_backups_id_fk" FOREIGN KEY ("backup_id") REFERENCES "tapline"."backups"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tapline"."restore_objects" ADD CONSTRAINT "restore_objects_restore_id_restores_id_fk" FOREIGN KEY ("restore_id") REFERENCES "tapline"."restores"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE UNIQUE INDEX "restores_one_running" ON "tapline"."restores" USING btree ("broker") WHERE "tapline"."restores"."state" = 'RUNNING';