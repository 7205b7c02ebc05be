ALTER TABLE "tribunal"."judgments" ALTER COLUMN "answer" DROP NOT NULL;--> statement-breakpoint
ALTER TABLE "tribunal"."members" ADD COLUMN "columns" json;--> statement-breakpoint
ALTER TABLE "tribunal"."tones" ADD COLUMN "parts" jsonb;