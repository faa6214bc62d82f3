-- A gateway finished these in the background after an upgrade, and may have been stopped before it had.

-- As idKey in entry-codec.ts. It reads the envelope's bytes, since json refuses NUL and halves of surrogate pairs.
CREATE FUNCTION "tapline"."id_key"(envelope bytea, field text) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
	opening bytea := convert_to('"' || field || '":"', 'utf8');
	place integer := position(opening IN envelope) - 1;
	hash bigint := 2166136261;
	point integer;
	size integer;
BEGIN
	IF place < 0 THEN RETURN NULL; END IF;
	place := place + length(opening);
	LOOP
		point := get_byte(envelope, place);
		EXIT WHEN point = 34;
		size := CASE WHEN point >= 240 THEN 4 WHEN point >= 224 THEN 3 WHEN point >= 192 OR point = 92 THEN 2 ELSE 1 END;
		IF point = 92 AND get_byte(envelope, place + 1) = 117 THEN
			size := 6;
			point := ('x' || encode(substr(envelope, place + 3, 4), 'escape'))::bit(16)::integer;
		ELSIF point = 92 THEN
			point := ascii(translate(chr(get_byte(envelope, place + 1)), 'bfnrt', E'\b\f\n\r\t'));
		ELSIF size > 1 THEN
			point := point & (127 >> size);
			FOR later IN 1 .. size - 1 LOOP point := (point << 6) | (get_byte(envelope, place + later) & 63); END LOOP;
		END IF;
		IF point > 65535 THEN
			hash := ((hash # (55232 + (point >> 10))) * 16777619) & 4294967295;
			point := 56320 + (point & 1023);
		END IF;
		hash := ((hash # point) * 16777619) & 4294967295;
		place := place + size;
	END LOOP;
	RETURN hash::bit(32)::integer;
END $$;--> statement-breakpoint
UPDATE "tapline"."entries"
SET "message_key" = "tapline"."id_key"("envelope", 'messageId'), "correlation_key" = "tapline"."id_key"("envelope", 'correlationId')
FROM "tapline"."logs"
WHERE "unkeyed_sequence" > "trimmed_sequence" AND "log" = "key" AND "sequence" BETWEEN "trimmed_sequence" + 1 AND "unkeyed_sequence";--> statement-breakpoint
DROP FUNCTION "tapline"."id_key";--> statement-breakpoint
UPDATE "tapline"."logs" SET "unkeyed_sequence" = 0 WHERE "unkeyed_sequence" > 0;--> statement-breakpoint

-- A reader that names no gateway is gone, so its subscription's clock starts.
UPDATE "tapline"."subscriptions"
SET "idle_since" = greatest(0, (SELECT "uptime_ms" FROM "tapline"."installation"), (SELECT max("idle_since") FROM "tapline"."subscriptions"))
WHERE "gateway" IS NULL AND "idle_since" IS NULL;--> statement-breakpoint

-- No gateway has the empty id, so one that was running counts as abandoned.
UPDATE "tapline"."restores" SET "gateway" = '' WHERE "gateway" IS NULL;--> statement-breakpoint
ALTER TABLE "tapline"."restores" ALTER COLUMN "gateway" SET NOT NULL;
