CREATE UNLOGGED TABLE "tapline"."notices" (
	"gateway" text NOT NULL,
	"payloads" jsonb NOT NULL
);
--> statement-breakpoint
ALTER TABLE "tapline"."gateways" ADD COLUMN "is_pooled" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "tapline"."logs" ADD COLUMN "timeline" text;--> statement-breakpoint
ALTER TABLE "tapline"."resources" ADD COLUMN "forks" jsonb;