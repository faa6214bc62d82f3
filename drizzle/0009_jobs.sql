ALTER TABLE "tapline"."restores" ALTER COLUMN "state" SET DEFAULT 'RUNNING';--> statement-breakpoint
ALTER TABLE "tapline"."restores" ALTER COLUMN "started_at" SET DEFAULT now();--> statement-breakpoint
ALTER TABLE "tapline"."restores" ADD COLUMN "rights" text;--> statement-breakpoint
ALTER TABLE "tapline"."restores" ADD COLUMN "is_cancelling" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "tapline"."restores" ADD COLUMN "refusal" text;--> statement-breakpoint
ALTER TABLE "tapline"."restores" ADD COLUMN "epoch" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "tapline"."replays" ADD COLUMN "rights" text;--> statement-breakpoint
ALTER TABLE "tapline"."replays" ADD COLUMN "refusal" text;--> statement-breakpoint
ALTER TABLE "tapline"."replays" ADD COLUMN "epoch" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "tapline"."replays" ADD COLUMN "selection" text;--> statement-breakpoint
ALTER TABLE "tapline"."replays" ADD COLUMN "in_doubt" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "tapline"."replays" ADD COLUMN "possible_duplicates" integer DEFAULT 0 NOT NULL;