CREATE TABLE "tribunal"."model_terms" (
	"model" text NOT NULL,
	"variant" integer NOT NULL,
	"terms" json NOT NULL,
	"context_tokens" integer,
	"probed_tokens" integer NOT NULL,
	"settled_at" timestamp with time zone DEFAULT now() NOT NULL,
	"used_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "model_terms_model_variant_pk" PRIMARY KEY("model","variant")
);
--> statement-breakpoint
ALTER TABLE "tribunal"."tasks" ADD COLUMN "retried" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "tribunal"."tasks" ADD COLUMN "lapses" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "tribunal"."tasks" ADD COLUMN "ran_alone" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "tribunal"."runs" ADD COLUMN "halted" text;--> statement-breakpoint
CREATE INDEX "judgments_provisional" ON "tribunal"."judgments" USING btree ("setup","disclosure") WHERE answer like '%-provisional';--> statement-breakpoint
-- Answers that are no true ones become provisional: placeholders for replies without a label, and stated
-- percentages that were clipped to 1. Their judgments keep their numbers until they are asked for again.
WITH copied AS (
	INSERT INTO "tribunal"."answers" (key, label, confidence, confidence_source, rationale, probabilities, replies, created_at)
	SELECT key || '-first-provisional', label, confidence, confidence_source, rationale, probabilities, replies, created_at
	FROM "tribunal"."answers"
	WHERE confidence_source = 'violation' OR confidence_source = 'stated' AND confidence = 1
		AND replies::text ~ '\\"confidence\\":(\s|\\n)*([2-9]|[1-9][0-9])(\.[0-9]+)?[^0-9]'
	RETURNING key
)
UPDATE "tribunal"."judgments" SET answer = copied.key FROM copied WHERE copied.key = answer || '-first-provisional';--> statement-breakpoint
-- Without this index, all judgments would be searched for each answer that is deleted.
CREATE INDEX "judgments_answer" ON "tribunal"."judgments" (answer);--> statement-breakpoint
DELETE FROM "tribunal"."answers" a USING "tribunal"."answers" copy WHERE copy.key = a.key || '-first-provisional';--> statement-breakpoint
DROP INDEX "tribunal"."judgments_answer";
