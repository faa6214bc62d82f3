ALTER TABLE "tapline"."backups" ADD COLUMN "kept_since" timestamp (3) with time zone;--> statement-breakpoint
UPDATE "tapline"."backups" SET "kept_since" = now() WHERE "source" = 'SAFETY';
