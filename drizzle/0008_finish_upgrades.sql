-- A reader that names no gateway is gone, so its subscription's clock starts.
UPDATE "tapline"."subscriptions"
SET "idle_since" = greatest(0, (SELECT "uptime_ms" FROM "tapline"."installation"), (SELECT max("idle_since") FROM "tapline"."subscriptions"))
WHERE "gateway" IS NULL AND "idle_since" IS NULL;--> statement-breakpoint

-- No gateway has the empty id, so one that was running counts as abandoned.
UPDATE "tapline"."restores" SET "gateway" = '' WHERE "gateway" IS NULL;--> statement-breakpoint
ALTER TABLE "tapline"."restores" ALTER COLUMN "gateway" SET NOT NULL;
