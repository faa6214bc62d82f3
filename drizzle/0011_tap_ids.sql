ALTER TABLE "tapline"."logs" ADD COLUMN "ids_version" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "tapline"."logs" ADD COLUMN "keyed_sequence" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "tapline"."segments" ADD COLUMN "ids_version" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "tapline"."segments" ADD COLUMN "unread_ids" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
CREATE INDEX "segments_unread_ids" ON "tapline"."segments" USING btree ("log") WHERE "tapline"."segments"."unread_ids" > 0;